import type { ClusterOutputs } from "../model/outputs.js";
import type { Risk } from "../model/plan.js";
import { RISKS } from "../model/plan.js";
import type { StackConfig } from "./document.js";
import { RefusedError, throwIfCancelled } from "./errors.js";
import type { RunOptions } from "./events.js";
import type { Review } from "./review/review.js";

export interface ApplyOptions extends RunOptions {
  /** Reviews, and changes nothing: not the cluster, the state or the stack file. */
  dryRun?: boolean;
  /** Refuses a run with a higher risk. @default "high" */
  maxRisk?: Risk;
  /** Asked before anything changes, unless there is nothing to change. @default yes to all */
  confirm?: (review: Review) => boolean | Promise<boolean>;
}

export interface ApplyResult {
  applied: boolean;
  review: Review;
  /** What a look at the cluster after the run has found unwell, or that it could not be read. */
  problems?: string[];
  /** The stack's outputs after the run. There are none after a destroy or a dry run. */
  outputs?: ClusterOutputs;
  /** For a target given as an object: its config with the edit. Use it for the next call. */
  config?: StackConfig;
}

/** A run that is no dry run has outputs, or throws. */
export type ResultFor<Options> = "dryRun" extends keyof Options
  ? ApplyResult
  : ApplyResult & { outputs: ClusterOutputs };

/** Announces the review. False for a dry run; throws unless the run may go ahead. */
export async function approve(review: Review, options: ApplyOptions): Promise<boolean> {
  const { maxRisk = "high", confirm, dryRun, signal } = options;
  options.onEvent?.({ type: "review", review });
  if (review.risk !== "none" && RISKS.indexOf(review.risk) > RISKS.indexOf(maxRisk)) {
    throw new RefusedError(
      `the risk is ${review.risk}, and at most ${maxRisk} is allowed`,
      "Make a smaller change, or raise --max-risk.",
      "too-risky",
    );
  }
  if (dryRun) return false;
  const agreed = review.risk === "none" || !confirm || (await confirm(review));
  throwIfCancelled(signal);
  if (!agreed) throw new RefusedError("not confirmed", "Nothing was changed.", "not-confirmed");
  return true;
}
