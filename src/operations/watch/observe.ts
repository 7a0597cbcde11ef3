import { messageOf } from "../../model/errors.js";
import { countedNodes } from "../../model/lookup.js";
import type { Group } from "../../model/spec.js";
import type { Expiry } from "../live/look.js";
import type { ClusterStatus } from "../live/status.js";
import type { ClusterState, StackState } from "../state.js";
import type { ClusterApi } from "./kubernetes.js";
import { askRules } from "./rules.js";
import type { WatchSituation } from "./situation.js";

export interface WatchedRun {
  runs: number;
  /** Whose run has stopped short, or is still going. */
  unfinished?: "watch" | "other";
  underway: string[];
}

export function wantedOf({ roster }: ClusterState, { name, count }: Group): number {
  return roster.cluster.scaling?.[name]?.count ?? count;
}

export function lastRunOf(state: StackState, cluster: ClusterState): WatchedRun {
  const { runs, finished, byWatch, nodes } = state.previous;
  const sizeOf = ({ name }: Group): number => countedNodes(cluster.roster, name).length;
  // Deletes come after the mark that a run has finished.
  const whole =
    finished &&
    state.pending.length === 0 &&
    cluster.spec.groups.every((group) => sizeOf(group) === wantedOf(cluster, group));
  if (whole) return { runs, underway: [] };
  const underway = [...nodes]
    .filter(([, node]) => node.unfinished || !node.hasVm || node.stage !== "member")
    .map(([name]) => name);
  return { runs, unfinished: byWatch ? "watch" : "other", underway };
}

export function earliestExpiry({
  nodes,
  kubeconfigExpiry,
}: Pick<ClusterStatus, "nodes" | "kubeconfigExpiry">): Expiry {
  const all: Expiry[] = [...nodes.map(({ certificates }) => certificates), { kubernetes: kubeconfigExpiry }];
  const earliest = (kind: keyof Expiry): string | undefined =>
    all.flatMap((each) => each[kind] ?? []).sort()[0];
  return { ssh: earliest("ssh"), kubernetes: earliest("kubernetes") };
}

/** Asks the cluster and Prometheus. What does not answer is noted and left out. */
export async function observe(
  { spec }: ClusterState,
  api: ClusterApi | undefined,
  notes: string[],
  signal?: AbortSignal,
): Promise<Pick<WatchSituation, "snapshot" | "answers">> {
  const [snapshot, answers] = await Promise.all([
    api
      ?.snapshot(spec.groups.some(({ autoscale, repair }) => autoscale || repair))
      .catch((error) => void notes.push(messageOf(error))),
    Promise.all(
      spec.groups.flatMap(({ name, autoscale }) =>
        autoscale ? askRules(autoscale, notes, signal).then((found) => [name, found] as const) : [],
      ),
    ),
  ]);
  return { snapshot, answers: Object.fromEntries(answers) };
}
