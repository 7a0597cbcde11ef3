/** What a run makes of the living cluster, beyond the work that its plan has for it. */
import type { Glance } from "../health/glance.js";
import { goneProblems } from "../health/objects.js";
import { notReadyProblems, sentenceOf } from "../health/sight.js";
import type { Plan } from "../model/plan.js";
import type { ClusterSight, GoneObject } from "../model/sight.js";
import type { Spec } from "../model/spec.js";
import { SEEK_VANISHED } from "../state/names.js";
import { isRefreshing } from "./operation.js";

/** What passes gives only warnings. If the API does not answer, there is one that says so. */
export async function livingWarnings(
  glance: Glance,
  sight: ClusterSight | undefined,
  spec: Spec,
  { roster, work }: Plan,
): Promise<string[]> {
  const kept = new Set(work.flatMap(({ node, vm, joins }) => (vm !== "delete" && !joins ? [node] : [])));
  const staying = roster.nodes.filter(({ name }) => kept.has(name));
  const drains = sight && (await glance.drainWarnings(work, sight, spec.drain));
  const problems = [...(sight ? notReadyProblems(sight, staying) : []), ...glance.problems];
  return [...problems.map(sentenceOf), ...(drains ?? [])];
}

/** The engine makes an object again only once a refresh has dropped it from the state. `drover up` sees to that. */
export function goneObjectWarnings(gone: GoneObject[]): string[] {
  if (gone.length === 0 || process.env[SEEK_VANISHED] || isRefreshing()) return [];
  return goneProblems(gone, "Run `drover up`, or run again with --refresh.").map(sentenceOf);
}
