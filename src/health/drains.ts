/** What each drain of a plan would meet, as the cluster is now. */
import pLimit from "p-limit";
import { type ApiReader, listOf } from "../clients/kubernetes/reader.js";
import { namesOf } from "../model/lookup.js";
import type { ClusterSight } from "../model/sight.js";
import type { DrainSettings } from "../model/spec.js";
import type { NodeWork } from "../model/work.js";
import { BUDGETS, type Budget, budgetsOf } from "../registration/blockers.js";
import { isIrreplaceable, type Pod, podsOn, staysOnNode } from "../registration/pods.js";
import { localVolumesOf } from "../registration/volumes.js";

const ASKED_AT_ONCE = 8;

function titlesOf(objects: { metadata: { namespace: string; name: string } }[]): string {
  return namesOf(objects.map(({ metadata }) => ({ name: `${metadata.namespace}/${metadata.name}` })));
}

export function podObstacles(
  node: string,
  pods: Pod[],
  budgets: Budget[],
  { force }: DrainSettings,
): string[] {
  const bare = pods.filter(isIrreplaceable);
  const moving = pods.filter((pod) => !staysOnNode(pod) && pod.status?.phase === "Running");
  const closed = budgets.filter(({ status }) => status?.disruptionsAllowed === 0);
  const holding = [...new Set(moving.flatMap((pod) => budgetsOf(pod, closed)))];
  const warnings: string[] = [];
  if (bare.length > 0) {
    const outcome = force ? "They are deleted for good." : "Delete them, or set drain.force: true.";
    warnings.push(
      `The drain of ${node} ${force ? "meets" : "would stop at"} pods with no controller: ${titlesOf(bare)}. ${outcome}`,
    );
  }
  if (holding.length > 0) {
    const outcome = force ? "their pods are deleted" : "the run stops";
    warnings.push(
      `The drain of ${node} would wait for disruption budgets that allow nothing now: ${titlesOf(holding)}. ` +
        `If that lasts for drain.timeout, ${outcome}.`,
    );
  }
  return warnings;
}

/** A run that would erase a volume unasked is refused, and needs no warning. */
function volumeObstacles({ node, before, mayLoseVolumes }: NodeWork, held: string[] = []): string[] {
  if (held.length === 0 || (before === "leave" && !mayLoseVolumes)) return [];
  const what = namesOf(held.map((name) => ({ name })));
  return before === "leave"
    ? [`${node} holds ${what}. That data is erased with its VM.`]
    : [`${node} holds ${what}. Pods that need that data can't move, and are down until the node is back.`];
}

export async function drainWarnings(
  api: ApiReader,
  work: NodeWork[],
  sight: ClusterSight,
  settings: DrainSettings,
): Promise<string[]> {
  const drained = work.filter(({ before }) => before !== undefined);
  if (drained.length === 0) return [];
  const [budgets, volumes] = await Promise.all([
    listOf<Budget>(api, BUDGETS),
    localVolumesOf(
      api,
      drained.map(({ node }) => node),
    ),
  ]);
  const obstaclesOf = async (each: NodeWork): Promise<string[]> => {
    // A dead node's pods are down already, and hold no drain back.
    const pods = sight.nodes.get(each.node)?.ready ? await podsOn(api, each.node) : [];
    return [
      ...volumeObstacles(each, volumes.get(each.node)),
      ...podObstacles(each.node, pods, budgets, settings),
    ];
  };
  const limit = pLimit(ASKED_AT_ONCE);
  return (await Promise.all(drained.map((each) => limit(obstaclesOf, each)))).flat();
}
