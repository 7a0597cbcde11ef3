import { Command, type CommandArgs } from "@pulumi/command/local/command.js";
import type * as pulumi from "@pulumi/pulumi";
import { ENV, RUN_STEP, type SteadyInput } from "../model/steps.js";
import { untraced } from "./untraced.js";
import type { Transform } from "./vsphere/index.js";

export interface StepArgs
  extends Pick<CommandArgs, "create" | "delete" | "triggers" | "logging" | "addPreviousOutputInEnv"> {
  /** An input that has a revision comes as the text to store. */
  input: SteadyInput | string;
  /** Resolves once the run's briefing is written. */
  run: pulumi.Input<string>;
  environment?: Record<string, pulumi.Input<string>>;
  transform?: Transform<CommandArgs>;
}

/** The format of the inputs that have no revision. Raising it would make the engine run each of their commands again. */
const STEADY_FORMAT = 1;

/** A command that runs one of drover's steps. Neither a script nor a path of this machine is stored. */
export function createStep(name: string, step: StepArgs, opts: pulumi.CustomResourceOptions): Command {
  const { input, run, environment, transform, ...rest } = step;
  const args: CommandArgs = {
    interpreter: ["node", "-e"],
    create: RUN_STEP,
    stdin: typeof input === "string" ? input : JSON.stringify({ format: STEADY_FORMAT, ...input }),
    environment: { [ENV.run]: run, ...environment },
    logging: "stderr",
    addPreviousOutputInEnv: false,
    ...rest,
  };
  transform?.(args, opts);
  return untraced(() => new Command(name, args, opts));
}
