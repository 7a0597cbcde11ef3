import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { PulumiFn, Stack } from "@pulumi/pulumi/automation/index.js";
import { locksIn, STACK_LOCKED } from "../../clients/pulumi-errors.js";
import { InputError, OperationError } from "../../model/errors.js";
import type { Plan } from "../../model/plan.js";
import { STOP_FILE } from "../../model/steps.js";
import type { ClusterRef, ObjectChange } from "../../model/verdict.js";
import { CHOSEN_CLUSTER, VERDICT_FILE } from "../../state/names.js";
import { choose, noChoice } from "../choice.js";
import { CancelledError, EngineError, LockedError, throwIfCancelled } from "../errors.js";
import type { RunOptions } from "../events.js";
import { CommandFailure, type Launcher } from "./command.js";
import { STEP_VARIABLE } from "./orphans.js";
import { Transcript } from "./transcript.js";
import { type PlannedCluster, readVerdicts } from "./verdicts.js";

const DEFAULT_PARALLEL = 32;

/** It takes longer to load than all of drover, and the verbs that only read the state do without it. */
export function loadSdk(): Promise<typeof import("@pulumi/pulumi/automation/index.js")> {
  return import("@pulumi/pulumi/automation/index.js");
}

export interface EngineSetup {
  launcher: Launcher;
  stack: string;
  /** The Pulumi project's folder. */
  folder: string;
  /** A private folder for this operation. */
  scratch: string;
  env: Record<string, string>;
  options: RunOptions;
  /** The cluster that the operation works on. The state says which that is, or else the first preview. */
  choice: { wanted?: string; chosen?: ClusterRef; isOneOfSeveral?: boolean };
}

export interface Previewed {
  plan: Plan;
  transcript: Transcript;
  /** The program's other clusters. */
  others: PlannedCluster[];
  objects: ObjectChange[];
}

interface OperationSettings {
  onEvent: Transcript["record"];
  parallel: number;
  signal?: AbortSignal;
}

/** One stack's operations on the Automation API, with drover's errors and events. */
export class Engine {
  private readonly verdictFile: string;
  private readonly stopFile: string;

  constructor(readonly setup: EngineSetup) {
    this.verdictFile = join(setup.scratch, "verdicts.jsonl");
    this.stopFile = join(setup.scratch, "stop");
  }

  /** A Pulumi command that is no operation. Returns its stdout. */
  async command(...args: string[]): Promise<string> {
    const { launcher, folder, env } = this.setup;
    return (await launcher.run(args, folder, env)).stdout;
  }

  /** The preview of any program. */
  previewSteps(refresh = false, env: Record<string, string> = {}): Promise<Transcript> {
    return this.operate("preview", (stack, run) => stack.preview({ ...run, refresh }), env);
  }

  /** The preview of a program that makes a cluster, with its plan. */
  async preview(refresh = false, env: Record<string, string> = {}): Promise<Previewed> {
    const transcript = await this.previewSteps(refresh, env);
    const { planned, objects } = readVerdicts(this.verdictFile);
    if (planned.length === 0)
      throw new OperationError("The project's program made no drover cluster. Check `main` in Pulumi.yaml.");
    const { choice } = this.setup;
    const chosen = choose(planned, choice.wanted);
    if (!chosen) throw noChoice(planned, choice.wanted);
    Object.assign(choice, { chosen, isOneOfSeveral: planned.length > 1 });
    transcript.prefix = chosen.prefix;
    const others = planned.filter((each) => each !== chosen);
    return { plan: chosen.plan, transcript, others, objects };
  }

  /** Runs another program than the project's, for its look-ups. */
  previewInline(program: PulumiFn): Promise<Transcript> {
    return this.operate("preview", (stack, run) => stack.preview({ ...run, program }));
  }

  upInline(program: PulumiFn): Promise<Transcript> {
    return this.operate("up", (stack, run) => stack.up({ ...run, program }));
  }

  up(env: Record<string, string> = {}): Promise<Transcript> {
    return this.operate("up", (stack, run) => stack.up(run), env);
  }

  previewDestroy(): Promise<Transcript> {
    return this.operate("preview", (stack, run) => stack.previewDestroy(run));
  }

  destroy(env: Record<string, string> = {}): Promise<Transcript> {
    return this.operate("destroy", (stack, run) => stack.destroy(run), env);
  }

  refresh(target?: string[]): Promise<Transcript> {
    return this.operate("refresh", (stack, run) => stack.refresh({ ...run, target }));
  }

  /** Refreshes with the providers that the program has now. Those in the state may hold a login that has ended. */
  refreshByProgram(): Promise<Transcript> {
    return this.operate("refresh", (stack, run) => stack.refresh({ ...run, runProgram: true }));
  }

  async clearLock(): Promise<void> {
    await this.command("cancel", "--yes", "--stack", this.setup.stack);
  }

  private async operate(
    verb: string,
    start: (stack: Stack, settings: OperationSettings) => Promise<unknown>,
    env: Record<string, string> = {},
  ): Promise<Transcript> {
    const { signal, onEvent, parallel = DEFAULT_PARALLEL } = this.setup.options;
    throwIfCancelled(signal);
    for (const file of [this.verdictFile, this.stopFile]) rmSync(file, { force: true });
    const transcript = new Transcript(verb === "preview" ? undefined : onEvent);
    transcript.prefix = this.setup.choice.chosen?.prefix ?? "";
    // An engine that is interrupted has the command provider kill its steps. So it is interrupted only once none is
    // running, and until then the file keeps new ones from beginning.
    const interruption = new AbortController();
    const stop = (): void => {
      transcript.onceNoStepRuns(() => interruption.abort());
      try {
        writeFileSync(this.stopFile, "");
      } catch {
        interruption.abort();
      }
    };
    signal?.addEventListener("abort", stop);
    try {
      // The Kubernetes provider leaves its kubeconfig in TMPDIR, and a refresh or a destroy has no program to
      // sweep up after it. An `up` has, and its briefing must outlast this operation's folder.
      const temporary = verb === "up" ? undefined : { TMPDIR: this.setup.scratch };
      await start(await this.automationStack({ ...temporary, ...env }), {
        onEvent: transcript.record,
        parallel,
        signal: interruption.signal,
      });
      return transcript;
    } catch (error) {
      if (signal?.aborted) throw new CancelledError();
      if (!(error instanceof CommandFailure)) throw error;
      if (STACK_LOCKED.test(error.message)) throw new LockedError(this.setup.stack, locksIn(error.message));
      // A refusal says that nothing was touched, which is not so once another cluster has begun.
      const { problems, planned } = readVerdicts(this.verdictFile);
      if (problems.length > 0 && (verb === "preview" || planned.length === 0)) throw new InputError(problems);
      const { failures, stderr } = transcript;
      const general = [...stderr, failures.length > 0 ? "" : error.message].join("\n").trim();
      throw new EngineError(verb, [...failures, ...(general ? [{ message: general }] : [])]);
    } finally {
      signal?.removeEventListener("abort", stop);
    }
  }

  private async automationStack(env: Record<string, string>): Promise<Stack> {
    const { launcher, folder, stack, choice } = this.setup;
    const envVars = {
      [STEP_VARIABLE]: process.env[STEP_VARIABLE] || new URL("../../step/main.js", import.meta.url).href,
      ...this.setup.env,
      ...env,
      [VERDICT_FILE]: this.verdictFile,
      [STOP_FILE]: this.stopFile,
      [CHOSEN_CLUSTER]: choice.chosen?.principal ?? "",
    };
    const { LocalWorkspace, Stack } = await loadSdk();
    const workspace = await LocalWorkspace.create({ workDir: folder, envVars, pulumiCommand: launcher });
    // Every command names its stack. Selecting it would redirect the user's next plain `pulumi up`.
    workspace.selectStack = async () => {};
    // drover reads the state itself, so the SDK's queries for outputs and history are turned off. That saves three
    // commands.
    workspace.stackOutputs = async () => ({});
    return Object.assign(await Stack.select(stack, workspace), { info: async () => undefined });
  }
}
