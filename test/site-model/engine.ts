/** The rules of the Pulumi engine that drover's state rests on. */
import type { StoredResource } from "../../src/state/resources.js";
import type { Dice } from "./dice.js";
import { Failure } from "./site.js";

type Outputs = Record<string, unknown>;

interface Stored extends StoredResource {
  inputs?: string;
  /** It was deleted to be replaced. It stays in the state until its successor has been made. */
  isPending?: boolean;
}

export interface Task {
  after: (Task | undefined)[];
  run(): Promise<unknown>;
}

/** A resource's types, from the stack's down to its own, and its name. */
export type Id = [types: string[], name: string];

const urnOf = ([types, name]: Id) => `urn:pulumi:prod::drover::${types.join("$")}::${name}`;

export class Engine {
  constructor(private readonly state = new Map<string, Stored>()) {}

  copy() {
    return new Engine(new Map(this.state));
  }

  get resources(): StoredResource[] {
    return [...this.state.values()];
  }

  get(id: Id) {
    return this.state.get(urnOf(id));
  }

  /** A component's outputs are stored at once. A custom resource's are stored once its provider has succeeded. */
  store(id: Id, outputs: Outputs, inputs?: string) {
    this.state.set(urnOf(id), { urn: urnOf(id), type: id[0].at(-1) ?? "", outputs, inputs });
  }

  /** A command runs if it is new, or if its inputs differ from those with which it last succeeded. */
  async command(id: Id, given: { stdin: string } & Outputs, run: () => Promise<unknown>) {
    const [stored, inputs] = [this.get(id), JSON.stringify(given)];
    if (stored?.inputs === inputs && !stored.isPending) return;
    this.store(id, { ...given, stdout: JSON.stringify(await run()) ?? "" }, inputs);
  }

  /** The first half of a delete-before-replace. */
  async deleteToReplace(id: Id, run: () => Promise<unknown>) {
    const stored = this.get(id);
    if (!stored || stored.isPending) return;
    await run();
    this.state.set(stored.urn, { ...stored, isPending: true });
  }

  async delete(id: Id, run?: () => Promise<unknown>) {
    const stored = this.get(id);
    if (stored && !stored.isPending) await run?.();
    this.state.delete(urnOf(id));
  }
}

/**
 * Runs the tasks in any order that their edges allow, and returns the first failure. What depends on a failure is never
 * run. Of the rest, any number may be, as they were under way or the engine was told to continue on errors.
 */
export async function runTasks(tasks: Task[], dice: Dice) {
  const [waiting, done] = [new Set(tasks), new Set<Task | undefined>([undefined])];
  const stopsAt = dice.pick([1, 0.2, 0]);
  let failure: Failure | undefined;
  for (;;) {
    const ready = [...waiting].filter(({ after }) => after.every((task) => done.has(task)));
    if (ready.length === 0 || (failure && dice.chance(stopsAt))) break;
    const task = dice.pick(ready);
    waiting.delete(task);
    try {
      await task.run();
      done.add(task);
    } catch (error) {
      if (!(error instanceof Failure)) throw error;
      failure ??= error;
    }
  }
  if (!failure && waiting.size > 0) throw new Error("The resources wait for each other");
  return failure;
}
