/** Makes one phase of a run fail. */
import { Failure } from "./site.js";

export interface Phase {
  node: string;
  /** A command's step, or "vm" for what the provider does. */
  step: string;
  name: string;
  /** A list may have one phase twice. */
  turn: number;
}

/**
 * "before": it fails and has changed nothing, or has rolled back. "during" and "after": the step is cut off, with its
 * change half made or whole, so no phase cleans up after it.
 */
export const MOMENTS = ["before", "during", "after"] as const;

export interface Fault extends Phase {
  moment: (typeof MOMENTS)[number];
}

/** For `Up.fail`: one phase of one node fails. */
export function failAt(node: string, name: string, moment: Fault["moment"] = "before") {
  return (phases: Phase[]): Fault => {
    const phase = phases.find((each) => each.node === node && each.name === name);
    if (!phase) throw new Error(`The run has no phase ${name} on ${node}`);
    return { ...phase, moment };
  };
}

export class RolledBack extends Failure {}

export type Doing = Record<string, (error?: unknown) => unknown>;

export class Faults {
  readonly reached: Phase[] = [];
  hasStruck = false;

  constructor(private readonly fault?: Fault) {}

  get isCutOff() {
    return this.hasStruck && this.fault?.moment !== "before";
  }

  /** The same actions, one of which may fail. `halves` has what those that can be left half done then leave. */
  around<Actions extends Doing>(node: string, step: string, actions: Actions, halves: Doing = {}) {
    const perform = async (name: string, error: unknown) => {
      if (error) return this.isCutOff || actions[name]?.(error);
      const isSame = (phase: Phase) => phase.node === node && phase.step === step && phase.name === name;
      const turn = this.reached.filter(isSame).length;
      this.reached.push({ node, step, name, turn });
      const { fault } = this;
      if (!fault || !isSame(fault) || fault.turn !== turn) return actions[name]?.();
      this.hasStruck = true;
      if (fault.moment === "before") throw new RolledBack(`${name} fails`);
      await (fault.moment === "during" ? halves : actions)[name]?.();
      throw new Failure(`${name} is cut off`);
    };
    const wrapped = Object.keys(actions).map((name) => [name, (error?: unknown) => perform(name, error)]);
    return Object.fromEntries(wrapped) as Record<keyof Actions, (error?: unknown) => Promise<unknown>>;
  }
}
