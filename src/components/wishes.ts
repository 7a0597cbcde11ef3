import { InputError } from "../model/errors.js";
import type { Wishes } from "../model/plan.js";
import type { Spec } from "../model/spec.js";
import type { Previous } from "./previous.js";

export const OVERTAKEN = "another run has changed the stack since this was decided";

/** `drover watch` hands them to its own runs of the program. */
export function wishesOfCaller(): Wishes | undefined {
  const text = process.env.DROVER_WISHES;
  return text ? JSON.parse(text) : undefined;
}

/**
 * The config that wishes act on: the one last applied, whatever the files say today. The program runs under
 * the backend's lock, so of two watches that decided on the same state only one gets past this.
 */
export function specUnder(wishes: Wishes, { spec, runs }: Previous): Spec {
  if (spec && runs === wishes.runs) return spec;
  const remedy = "drover watch decides again. For any other run, unset DROVER_WISHES.";
  throw new InputError([{ message: OVERTAKEN, remedy }]);
}
