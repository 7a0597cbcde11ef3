import { type Command, Option } from "commander";
import {
  type ApplyFlags,
  type ReviewFlags,
  stackCommand,
  type TargetFlags,
  targetOf,
  withApplyFlags,
  withReviewFlags,
} from "../options.js";

type PreviewFlags = TargetFlags & ReviewFlags & { save?: string; refresh?: boolean };
type UpFlags = ApplyFlags & { plan?: string; refresh?: boolean };

async function runPreview(flags: PreviewFlags): Promise<void> {
  const { attended } = await import("../run.js");
  const { enforceFailOn, printReview } = await import("../print/review.js");
  const { preview, saveReview } = await import("../../operations/index.js");
  const review = await attended((run) => preview(targetOf(flags), { ...run, refresh: flags.refresh }));
  printReview(review, flags);
  enforceFailOn(review, flags);
  if (flags.save) saveReview(flags.save, review);
}

async function runUp(flags: UpFlags): Promise<void> {
  const { applying } = await import("../run.js");
  const { loadReview, up } = await import("../../operations/index.js");
  const reviewed = flags.plan === undefined ? undefined : loadReview(flags.plan);
  await applying(flags, (options) => up(targetOf(flags), { ...options, reviewed, refresh: flags.refresh }));
}

async function runDestroy(flags: ApplyFlags & { removeStack?: boolean }): Promise<void> {
  const { applying } = await import("../run.js");
  const { destroy } = await import("../../operations/index.js");
  await applying(flags, (options) =>
    destroy(targetOf(flags), { ...options, removeStack: flags.removeStack }),
  );
}

export function register(program: Command): void {
  withReviewFlags(
    stackCommand(
      program,
      "preview",
      "show what `up` would do, by node and risk",
      "preview -s prod",
      "preview -s prod --markdown --fail-on high",
    ),
  )
    .option("--refresh", "also report what has drifted from the state")
    .addOption(new Option("--save <file>", "keep the review for `up --plan`").conflicts("refresh"))
    .action(runPreview);

  withApplyFlags(
    stackCommand(
      program,
      "up",
      "make the cluster what its stack file says",
      "up -s prod",
      "up -s prod --yes --max-risk medium",
    ),
  )
    .option("--refresh", "first bring the state up to date, and report what had drifted")
    .addOption(
      new Option("--plan <file>", "apply this saved review, or refuse if anything has moved").conflicts(
        "refresh",
      ),
    )
    .action(runUp);

  withApplyFlags(stackCommand(program, "destroy", "delete the cluster and all its VMs", "destroy -s dev"))
    .option("--remove-stack", "then take the empty stack out of the backend")
    .action(runDestroy);
}
