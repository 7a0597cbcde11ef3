import type { Command } from "commander";
import { type ReviewFlags, withExamples, withReviewFlags } from "../options.js";

async function runPlan(flags: ReviewFlags & { file: string; roster?: string }): Promise<void> {
  const { loadRoster } = await import("../../config/index.js");
  const { planStackFile } = await import("../../config/offline.js");
  const { reviewPlan } = await import("../../operations/review/review.js");
  const { planJson, planText } = await import("../print/plan.js");
  const { enforceFailOn, printReview } = await import("../print/review.js");
  const previous = flags.roster === undefined ? undefined : loadRoster(flags.roster);
  const plan = planStackFile(flags.file, previous);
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
    .requiredOption("-f, --file <stackfile>", "the stack file, such as Pulumi.prod.yaml")
    .option("--roster <file>", "the cluster as it is: its roster output, or an earlier --json");
  withExamples(
    withReviewFlags(command),
    "plan -f Pulumi.prod.yaml",
    "output roster --json -s prod > roster.json",
    "plan -f Pulumi.prod.yaml --roster roster.json --markdown --fail-on high",
  ).action(runPlan);
}
