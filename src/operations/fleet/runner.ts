import { dirname } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import pLimit from "p-limit";
import retry from "p-retry";
import { DroverError, InputError, messageOf } from "../../model/errors.js";
import type { Risk } from "../../model/plan.js";
import type { JsonObject } from "../../model/spec.js";
import { CancelledError, LockedError, throwIfCancelled } from "../errors.js";
import type { ProgressEvent, RunOptions } from "../events.js";
import type { Review } from "../review/review.js";
import type { Step } from "../review/steps.js";
import { Session } from "../session.js";
import type { StackTarget } from "../source.js";
import type { StackState } from "../state.js";
import { type Fleet, type FleetMember, loadFleet } from "./file.js";
import { lifeOf } from "./foundations.js";
import { Ledger } from "./ledger.js";
import { type Inputs, type Outputs, resolveInputs } from "./references.js";

export interface FleetTarget extends Pick<StackTarget, "backend" | "envVars"> {
  /** @default fleet.yaml in the working folder */
  file?: string;
}

export interface FleetOptions extends Pick<RunOptions, "signal" | "forceSignal"> {
  onEvent?: (stack: string, event: ProgressEvent) => void;
  /** Names in the file. @default all */
  stacks?: string[];
  /** How many stacks run at once. @default 4 */
  parallel?: number;
  /** How often a failed run is tried again. A refusal never is. @default 2 */
  retries?: number;
  /** The wait before the first retry. It doubles with each, up to five minutes. @default 10 */
  backoffSeconds?: number;
  /** Runs the stacks that have not changed too, each after a refresh. */
  refresh?: boolean;
  /** Destroys the stacks that have been dropped from the file. */
  prune?: boolean;
  /** For drover's clusters, and for `prune`, which is of high risk. @default "high" */
  maxRisk?: Risk;
  /** Asked once, before anything changes. @default yes */
  confirm?: (stacks: { apply: string[]; destroy: string[] }) => boolean | Promise<boolean>;
}

export interface StackResult {
  name: string;
  /** "waiting": it was held back by another stack. "dropped": it is no longer in the file, and was left alone. */
  outcome: "applied" | "unchanged" | "previewed" | "deleted" | "failed" | "waiting" | "dropped";
  message: string;
  /** Of a preview: a cluster's review, or any other stack's steps. */
  review?: Review;
  steps?: Step[];
  /** Of a preview: the highest risk of what the stack's run would do. */
  risk?: Risk | "none";
}

export type StackOutcome = Omit<StackResult, "name">;
type Named = Pick<FleetMember, "name" | "id">;

/** A lock or a failed operation may be gone at the next try. A refusal, a cancellation or a bug would not be. */
function mayPass(error: Error): boolean {
  if (error instanceof LockedError) return true;
  return error instanceof DroverError && !(error instanceof InputError || error instanceof CancelledError);
}

export function backoffSeconds(first: number, failures: number): number {
  return Math.min(first * 2 ** (failures - 1), Math.max(first, 300));
}

export function variablesOf({ backend, envVars }: FleetTarget): Record<string, string> {
  return { ...envVars, ...(backend && { PULUMI_BACKEND_URL: backend }) };
}

function outputsOf(state: StackState | undefined): Outputs {
  return { values: (state?.outputs ?? {}) as JsonObject, secrets: state?.secretOutputs ?? [] };
}

/** Follows a member's references. Outputs that `known` lacks are read from the backend. */
export async function inputsOf(
  fleet: Fleet,
  member: FleetMember,
  envVars: Record<string, string>,
  known = new Map<string, Outputs>(),
): Promise<Inputs> {
  const outputs = new Map(known);
  for (const { name, dir, stack } of fleet.members) {
    if (outputs.has(name) || !member.dependsOn.includes(name)) continue;
    outputs.set(
      name,
      outputsOf(await Session.during({ dir, stack, envVars }, {}, (session) => session.readState())),
    );
  }
  const lookups = { base: dirname(fleet.file), env: { ...process.env, ...envVars }, outputs };
  return resolveInputs(member.config, `stacks.${member.name}.config`, lookups);
}

/** One fleet command: what its stacks share, and how each of them takes its turn. */
export class Runner {
  readonly results: StackResult[] = [];
  /** The outputs of the stacks that have had their turn, by name. */
  readonly outputs = new Map<string, Outputs>();
  /** What `lifeOf` gives for those stacks, by id. */
  readonly lives = new Map<string, string>();
  readonly slot: <T>(work: () => Promise<T>) => Promise<T>;

  private constructor(
    readonly fleet: Fleet,
    readonly ledger: Ledger,
    readonly envVars: Record<string, string>,
    readonly options: FleetOptions,
  ) {
    this.slot = pLimit(options.parallel ?? 4);
  }

  static async during(
    target: FleetTarget,
    options: FleetOptions,
    work: (runner: Runner) => Promise<void>,
  ): Promise<StackResult[]> {
    const fleet = loadFleet(target.file);
    const envVars = variablesOf(target);
    return Ledger.during(fleet, envVars, async (ledger) => {
      const runner = new Runner(fleet, ledger, envVars, options);
      await work(runner);
      throwIfCancelled(options.signal);
      return runner.results;
    });
  }

  /** Keeps what the stacks that depend on this one need of it. */
  handOn({ name, id }: Named, state: StackState | undefined): void {
    this.outputs.set(name, outputsOf(state));
    this.lives.set(id, lifeOf(state));
  }

  say(name: string, title: string): void {
    this.options.onEvent?.(name, { type: "step", title });
  }

  session<T>(
    { name, dir, stack, project }: Pick<FleetMember, "name" | "dir" | "stack" | "project">,
    work: (session: Session) => Promise<T>,
  ): Promise<T> {
    const { signal, forceSignal, onEvent } = this.options;
    const options: RunOptions = { signal, forceSignal, onEvent: (event) => onEvent?.(name, event) };
    return Session.during({ dir, stack, project, envVars: this.envVars }, options, work);
  }

  /** Notes how a stack's turn ended, and says whether those that wait for it may go on. */
  async conclude(name: string, turn: () => Promise<StackOutcome>): Promise<boolean> {
    const verdict = await turn().catch((error): StackOutcome => {
      if (error instanceof DroverError) return { outcome: "failed", message: error.message };
      throw error;
    });
    this.results.push({ name, ...verdict });
    this.say(name, `${verdict.outcome}: ${verdict.message.split("\n")[0]}`);
    return verdict.outcome !== "failed" && verdict.outcome !== "waiting";
  }

  /** Waits for a slot and for the stack's claim. While another runner has the stack, it takes no slot. */
  async claimed<T>({ name, id }: Named, work: () => Promise<T>): Promise<T> {
    for (let told = false; ; told = true) {
      const turn = await this.slot(() => {
        throwIfCancelled(this.options.signal);
        return this.ledger.whileClaimed(id, work);
      });
      if ("result" in turn) return turn.result;
      if (!told) this.say(name, `waiting for another runner: pid ${turn.holder.pid} on ${turn.holder.host}`);
      await this.pause(0.5 + Math.random());
    }
  }

  retrying<T>(name: string, work: () => Promise<T>): Promise<T> {
    const { retries = 2, backoffSeconds: first = 10 } = this.options;
    return retry(() => work(), {
      retries,
      // The pause is ours, because the library, given the signal, would report a run that succeeded as cancelled.
      minTimeout: 0,
      shouldRetry: async ({ error, attemptNumber: failures }) => {
        if (!mayPass(error)) return false;
        const seconds = backoffSeconds(first, failures);
        const message = `${messageOf(error)}; retry ${failures} of ${retries} in ${seconds} s`;
        this.options.onEvent?.(name, { type: "warning", message });
        await this.pause(seconds);
        return true;
      },
    });
  }

  private async pause(seconds: number): Promise<void> {
    const { signal } = this.options;
    await sleep(seconds * 1000, undefined, { signal }).catch(() => throwIfCancelled(signal));
  }
}
