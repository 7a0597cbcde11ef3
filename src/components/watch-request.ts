import { InputError } from "../model/errors.js";
import type { WatchRequest } from "../model/plan.js";
import type { Spec } from "../model/spec.js";
import type { Previous } from "../state/previous.js";

export const OVERTAKEN = "another run has changed the stack since this was decided";

/** `drover watch` hands them to its own runs of the program. */
export function watchRequestOfCaller(): WatchRequest | undefined {
  const text = process.env.DROVER_WATCH_REQUEST;
  return text ? JSON.parse(text) : undefined;
}

/**
 * The config that a request of watch acts on: the one last applied, whatever the files say today. The program runs under
 * the backend's lock, so of two watches that decided on the same state only one gets past this.
 */
export function specUnder(watchRequest: WatchRequest, { spec, runs }: Previous): Spec {
  if (spec && runs === watchRequest.runs) return spec;
  const remedy = "drover watch decides again. For any other run, unset DROVER_WATCH_REQUEST.";
  throw new InputError([{ message: OVERTAKEN, remedy }]);
}
