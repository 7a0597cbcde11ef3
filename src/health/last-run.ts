import type { Problem } from "../model/errors.js";
import { namesOf } from "../model/lookup.js";
import type { Previous } from "../state/previous.js";

/** An entry of `pulumi stack history`. */
export interface Operation {
  kind: string;
  result: string;
}

export function putOffProblems({ nodes }: Previous): Problem[] {
  const owed = [...nodes].flatMap(([name, { putOff }]) => (putOff.length > 0 ? [{ name }] : []));
  return owed.length > 0
    ? [{ message: `the last run put off work on ${namesOf(owed)}`, remedy: "Run `drover up`." }]
    : [];
}

/**
 * The state tells of a run that was killed, and only the history of one that failed at an add-on or a delete.
 * `history` has the latest first.
 */
export function lastRunProblems(previous: Previous, pending: number, history: Operation[]): Problem[] {
  const last = history.find(({ kind }) => kind === "update" || kind === "destroy");
  if (previous.finished && pending === 0 && (!last || last.result === "succeeded"))
    return putOffProblems(previous);
  const remedy = "Mend the cause or take the edit back, and run `drover up`.";
  return [{ message: "the last run has failed, or is still going", remedy }];
}
