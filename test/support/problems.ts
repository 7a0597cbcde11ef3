import { InputError } from "../../src/model/errors.js";

/** The problems that `work` is refused with. Fails the test if it is not refused. */
export function problemsOf(work: () => unknown) {
  try {
    work();
  } catch (error) {
    if (error instanceof InputError) return error.problems;
    throw error;
  }
  throw new Error("expected a refusal, and there was none");
}
