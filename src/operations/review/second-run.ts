/** The run that takes spare nodes out is approved with the one before it. So it may do what that review showed, and no more. */
import { InputError, OperationError } from "../../model/errors.js";
import { excessOver } from "../../plan/excess.js";
import { RefusedError } from "../errors.js";
import type { Review } from "./review.js";
import { isOurs } from "./steps.js";

export function refuseUnreviewed(first: Review, second: Review, isConfigEdited: boolean): void {
  const nodes = [...excessOver(second.changes, first.secondRun ?? []), ...(second.secondRun ?? [])];
  // What follows from the spares, such as their DNS records, has changed in the first run too.
  const shown = new Set(first.resources.map(({ urn }) => urn));
  const resources = second.resources.filter((row) => !row.urn || !(isOurs(row) || shown.has(row.urn)));
  const [excess] = [
    ...nodes.map(({ action, node }) => `${action} ${node}`),
    ...resources.map(({ op, name }) => `${op} ${name}`),
  ];
  const remedy = "Review it again.";
  if (isConfigEdited || second.fingerprint?.files !== first.fingerprint?.files)
    throw new RefusedError("the files have been edited meanwhile", remedy);
  if (excess) throw new RefusedError(`it would also ${excess}`, remedy);
}

/** A refusal would say that nothing has been touched. */
export function failAfterFirstRun(error: unknown): never {
  if (!(error instanceof InputError)) throw error;
  const message = `The first run is done. The second, which \`drover up\` now does, was refused:\n${error.message}`;
  throw new OperationError(message, { cause: error });
}
