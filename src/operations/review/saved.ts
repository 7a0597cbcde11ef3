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
  details: string[] = [],
): void {
  const parts = Object.keys(MOVED) as (keyof ReviewFingerprint)[];
  const moved = parts.find((part) => part in now && reviewed?.[part] !== now[part]);
  if (moved)
    throw new RefusedError(
      [`${MOVED[moved]} since the review`, ...details].join("\n  "),
      "Nothing was changed. Review it again.",
    );
}

/** Sentences on how the cluster, and the run, differ now from when they were reviewed. */
export function whatMoved(reviewed: Review, now: Review, lastByWatch: boolean): string[] {
  const said = (words: string, items: string[], known: string[]): string[] => {
    const fresh = items.filter((item) => !known.includes(item));
    const more = fresh.length > 10 ? `, and ${fresh.length - 10} more` : "";
    return fresh.length > 0 ? [`${words} ${fresh.slice(0, 10).join(", ")}${more}.`] : [];
  };
  const workOf = ({ changes, resources }: Review): string[] => [
    ...changes.map(({ action, node, reason }) => `${action} ${node} (${reason})`),
    ...resources.map(({ op, name }) => `${op} ${name}`),
  ];
  const [then, since] = [reviewed.basis, now.basis];
  const runs = then && since ? since.runs - then.runs : 0;
  return [
    ...(runs > 0
      ? [`${runs} run(s) came in between${lastByWatch ? ", the last by drover watch" : ""}.`]
      : []),
    ...(then && since
      ? [...said("New are", since.nodes, then.nodes), ...said("Gone are", then.nodes, since.nodes)]
      : []),
    ...said("The run would now also", workOf(now), workOf(reviewed)),
    ...said("It would no longer", workOf(reviewed), workOf(now)),
  ];
}
