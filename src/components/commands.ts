import { Command, type CommandArgs } from "@pulumi/command/local/command.js";
import type * as pulumi from "@pulumi/pulumi";
import { FORMAT } from "../model/roster.js";
import { ENV, RUN_STEP, type StepInput } from "../model/steps.js";
import { untraced } from "./untraced.js";
import type { Transform } from "./vsphere/index.js";

export interface StepArgs
  extends Pick<CommandArgs, "create" | "delete" | "triggers" | "logging" | "addPreviousOutputInEnv"> {
  input: StepInput;
  /** Resolves once the run's briefing is written. */
  run: pulumi.Input<string>;
  environment?: Record<string, pulumi.Input<string>>;
  transform?: Transform<CommandArgs>;
}

export function storedInput(input: StepInput): object {
  return { format: FORMAT, ...input };
}

/** A command that runs one of drover's steps. Neither a script nor a path of this machine is stored. */
export function createStep(name: string, step: StepArgs, opts: pulumi.CustomResourceOptions): Command {
  const { input, run, environment, transform, ...rest } = step;
  const args: CommandArgs = {
    interpreter: ["node", "-e"],
    create: RUN_STEP,
    stdin: JSON.stringify(storedInput(input)),
    environment: { [ENV.run]: run, ...environment },
    logging: "stderr",
    addPreviousOutputInEnv: false,
    ...rest,
  };
  transform?.(args, opts);
  return untraced(() => new Command(name, args, opts));
}
