import { readRelease } from "../clients/kubernetes/helm.js";
import { type Deletion, type Loss, lossesOf, titleOf } from "../clients/kubernetes/holdings.js";
import { ObjectApi, UnreadableError } from "../clients/kubernetes/object-api.js";
import { InputError, type Problem } from "../model/errors.js";
import { groupKindOf, ON_REMOVAL } from "../model/objects.js";
import type { Removal } from "./removals.js";

function problemOf({ object, cause, reason }: Loss): Problem {
  const { name, namespace } = object.metadata;
  const target = `${namespace ? `-n ${namespace} ` : ""}${groupKindOf(object).toLowerCase()} ${name}`;
  return {
    message: `${titleOf(object)} ${cause}. It is not deleted, because ${reason}.`,
    remedy:
      "Take the edit back. Or, to lose it, run this first: " +
      `kubectl annotate --overwrite ${target} ${ON_REMOVAL}=delete`,
  };
}

export function refuseLosses(losses: Loss[]): void {
  if (losses.length > 0) throw new InputError(losses.map(problemOf));
}

/** The data that the removals would delete. Throws an UnreadableError if the API does not answer. */
export async function lossesBy(api: ObjectApi, removals: Removal[]): Promise<Loss[]> {
  const deletions: Deletion[] = [];
  for (const removal of removals) {
    if ("object" in removal) {
      deletions.push(removal);
      continue;
    }
    const { objects, revisions } = await readRelease(api, removal.release);
    deletions.push(...[...objects, ...revisions].map((object) => ({ object, cause: removal.cause })));
  }
  return lossesOf(api, deletions);
}

/** Says what can't be checked. */
export function unreadable(removals: Removal[], { message }: UnreadableError): string {
  const [first, ...rest] = removals.map((each) =>
    "object" in each ? titleOf(each.object) : `the chart ${each.release.name}`,
  );
  const more = rest.length > 0 ? ` and ${rest.length} more` : "";
  return `The API can't say whether data would be deleted with ${first}${more} (${message}).`;
}

/**
 * The look before a run touches anything. A repair must get through while the API is down, so that gives only
 * warnings: the run looks again before it deletes.
 */
export async function foreseeLosses(removals: Removal[], kubeconfig: string | undefined): Promise<string[]> {
  if (removals.length === 0) return [];
  const later = "The run asks again once the nodes are settled, and stops if it can't tell.";
  try {
    const losses = await lossesBy(await ObjectApi.open(kubeconfig ?? ""), removals);
    refuseLosses(losses.filter(({ unread }) => !unread));
    return losses.map(({ object, cause, reason }) => `${titleOf(object)} ${cause}, and ${reason}. ${later}`);
  } catch (error) {
    if (!(error instanceof UnreadableError)) throw error;
    return [`${unreadable(removals, error)} ${later}`];
  }
}
