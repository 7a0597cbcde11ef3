import { readFileSync, writeFileSync } from "node:fs";
import { InputError, messageOf } from "../../model/errors.js";
import { RefusedError } from "../errors.js";
import type { Review, ReviewFingerprint } from "./review.js";

const MOVED: Record<keyof ReviewFingerprint, string> = {
  config: "the config has changed",
  state: "the stack's state has changed",
  files: "the add-ons' files have changed",
  steps: "the engine would now take other steps",
};

export function saveReview(file: string, review: Review): void {
  try {
    writeFileSync(file, `${JSON.stringify(review, null, 2)}\n`);
  } catch (error) {
    throw new InputError([
      { file, message: `can't be written: ${messageOf(error)}`, remedy: "Check the path." },
    ]);
  }
}

export function loadReview(file: string): Review {
  try {
    const review: Review | null = JSON.parse(readFileSync(file, "utf8"));
    if (!review?.fingerprint) throw new Error("it has no fingerprint");
    return review;
  } catch (error) {
    const remedy = "Give a file that `drover preview --save` wrote.";
    throw new InputError([{ file, message: `is no saved review: ${messageOf(error)}`, remedy }]);
  }
}

/** Refuses a review that does not say all that it rested on. */
export function refuseIfOutdated({ fingerprint }: Review): void {
  if (fingerprint?.files) return;
  const message = "the review has no record of the add-ons' files, as an earlier release of drover made it";
  throw new RefusedError(message, "Nothing was changed. Review it again.");
}

/** Refuses if a part of the fingerprint differs from the reviewed one. Only the parts that `now` has are compared. */
export function refuseIfMoved(
  reviewed: Partial<ReviewFingerprint> | undefined,
  now: Partial<ReviewFingerprint>,
): void {
  const parts = Object.keys(MOVED) as (keyof ReviewFingerprint)[];
  const moved = parts.find((part) => part in now && reviewed?.[part] !== now[part]);
  if (moved)
    throw new RefusedError(`${MOVED[moved]} since the review`, "Nothing was changed. Review it again.");
}
