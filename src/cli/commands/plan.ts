import { type Command, Option } from "commander";
import { type ReviewFlags, type TargetFlags, withExamples, withReviewFlags } from "../options.js";

async function runPlan(flags: ReviewFlags & TargetFlags & { roster?: string }): Promise<void> {
  const { loadRoster } = await import("../../config/index.js");
  const { planStackFile } = await import("../../config/offline.js");
  const { reviewPlan } = await import("../../operations/review/review.js");
  const { planJson, planText } = await import("../print/plan.js");
  const { enforceFailOn, printReview } = await import("../print/review.js");
  const previous = flags.roster === undefined ? undefined : loadRoster(flags.roster);
  const file =
    flags.file ??
    (await import("../../operations/source.js")).findStackFile({ dir: flags.cwd, stack: flags.stack });
  const plan = planStackFile(file, previous);
  const review = reviewPlan(plan);
  if (flags.markdown) printReview(review, flags);
  else console.log(flags.json ? JSON.stringify(planJson(plan, review), null, 2) : planText(plan, review));
  for (const warning of plan.warnings) console.error(`warning: ${warning}`);
  enforceFailOn(review, flags);
}

export function register(program: Command): void {
  const command = program
    .command("plan")
    .description("show the nodes and changes that a stack file gives, without Pulumi, credentials or network")
    .option("-s, --stack <name>", "the stack (default: the only one)")
    .option("-C, --cwd <folder>", "the project's folder")
    .addOption(
      new Option("-f, --file <stackfile>", "a stack file, which needs no project").conflicts([
        "stack",
        "cwd",
      ]),
    )
    .option("--roster <file>", "the cluster as it is: its roster output, or an earlier --json");
  withExamples(
    withReviewFlags(command),
    "plan -s prod",
    "output roster --json -s prod > roster.json",
    "plan -f Pulumi.prod.yaml --roster roster.json --markdown --fail-on high",
  ).action(runPlan);
}
