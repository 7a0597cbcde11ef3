import { type Command, InvalidArgumentError, Option } from "commander";
import type { Risk } from "../model/plan.js";
import type { StackTarget } from "../operations/source.js";

export interface TargetFlags {
  stack?: string;
  cwd?: string;
  file?: string;
  project?: string;
  cluster?: string;
}

export interface FormatFlags {
  json?: boolean;
  markdown?: boolean;
}

export interface ReviewFlags extends FormatFlags {
  failOn?: Risk;
}

export interface ApplyFlags extends TargetFlags, FormatFlags {
  yes?: boolean;
  maxRisk?: Risk;
  dryRun?: boolean;
  parallel?: number;
  waitForLock?: number;
}

export function wholeNumber(minimum: number): (text: string) => number {
  return (text) => {
    if (/^\d{1,9}$/.test(text) && Number(text) >= minimum) return Number(text);
    throw new InvalidArgumentError(`Give a whole number, ${minimum} or more.`);
  };
}

export function repeated(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

export function riskOption(flags: string, description: string): Option {
  return new Option(flags, description).choices(["low", "medium", "high"]);
}

export function withExamples(command: Command, ...examples: string[]): Command {
  return command.addHelpText(
    "after",
    `\nExamples:\n${examples.map((line) => `  drover ${line}`).join("\n")}`,
  );
}

/** A verb that works on one stack. */
export function stackCommand(
  parent: Command,
  usage: string,
  description: string,
  ...examples: string[]
): Command {
  return withExamples(parent.command(usage).description(description), ...examples)
    .option("-s, --stack <name>", "the stack (default: the selected one, or the only one)")
    .option("-C, --cwd <folder>", "the project's folder")
    .option("-f, --file <stackfile>", "a stack file, which needs no project")
    .option("--project <name>", "the Pulumi project's name, where there is no project (default: drover)")
    .option("--cluster <name>", "which cluster, where the program has several");
}

export function targetOf({ stack, cwd, file, project, cluster }: TargetFlags): StackTarget {
  return { stack, dir: cwd, file, project, cluster };
}

function withFormatFlags(command: Command): Command {
  return command
    .option("--json", "print JSON")
    .addOption(new Option("--markdown", "print Markdown, for a pull request").conflicts("json"));
}

export function withReviewFlags(command: Command): Command {
  return withFormatFlags(command).addOption(
    riskOption("--fail-on <risk>", "exit 2 if a change has this risk or a higher one"),
  );
}

export function withApplyFlags(command: Command): Command {
  return withFormatFlags(command)
    .option("-y, --yes", "apply without asking")
    .addOption(riskOption("--max-risk <risk>", "refuse if a change has a higher risk"))
    .option("--dry-run", "show what would happen, and change nothing")
    .option("--parallel <count>", "resources to work on at once (default: 32)", wholeNumber(1))
    .option("--wait-for-lock <seconds>", "wait this long for another run to end", wholeNumber(0));
}
