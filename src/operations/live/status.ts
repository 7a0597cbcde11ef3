import { endingProblems, kubeconfigEnd, STORED_KUBECONFIG } from "../../health/credentials.js";
import { lastRunProblems, type Operation } from "../../health/last-run.js";
import { sentenceOf } from "../../health/sight.js";
import { DroverError, type Problem } from "../../model/errors.js";
import type { NodeRecord } from "../../model/roster.js";
import { type Spread, spreadOf } from "../../plan/index.js";
import type { Member } from "../../registration/quorum.js";
import { throwIfCancelled } from "../errors.js";
import type { RunOptions } from "../events.js";
import { Session } from "../session.js";
import type { StackTarget } from "../source.js";
import { type ClusterState, requireCluster, requireStack } from "../state.js";
import { withAccess } from "./cluster-access.js";
import { type Expiry, Look, type Sightings } from "./look.js";
import {
  backupProblems,
  endpointProblems,
  etcdProblems,
  nodeProblems,
  quotaOf,
  routeProblems,
} from "./symptoms.js";

export interface NodeStatus extends Pick<NodeRecord, "name" | "role" | "group" | "pool" | "address"> {
  /** "missing" has no Node object. "unknown" is for when the API was not asked or did not answer. */
  state: "Ready" | "NotReady" | "missing" | "unknown";
  cordoned: boolean;
  /** What its kubelet reports. */
  version?: string;
  /** Whether drover could log in. */
  reachable: boolean;
  certificates: Expiry;
}

export interface ClusterStatus {
  name: string;
  endpoint?: string;
  /** The masters that have the endpoint's address. */
  endpointHolders: string[];
  kubernetesVersion: string;
  nodes: NodeStatus[];
  spread: Spread;
  etcd: Member[];
  /** The largest member's database, and the size at which etcd stops taking writes. */
  etcdSize?: { bytes: number; quotaBytes: number };
  /** When the stack's own kubeconfig ends, as an ISO time. */
  kubeconfigExpiry?: string;
  /** With `backups`, the newest that the masters have written. */
  newestBackup?: { name: string; takenAt: string; ageSeconds: number };
  /** All that is unwell. Empty for a healthy cluster. */
  problems: string[];
  /** What is as the config asks, and may surprise all the same. */
  notes: string[];
}

const IGNORED_POLICIES =
  "The cluster has NetworkPolicies, and drover enforces none of them, as networkPolicy is off.";

function nodeStatusOf(
  { name, role, group, pool, address }: NodeRecord,
  { sight, vitals }: Sightings,
): NodeStatus {
  const live = sight?.nodes.get(name);
  const absent = sight ? "missing" : "unknown";
  return {
    ...{ name, role, group, pool, address },
    state: live ? (live.ready ? "Ready" : "NotReady") : absent,
    cordoned: live?.cordoned ?? false,
    version: live?.version,
    reachable: vitals.has(name),
    certificates: vitals.get(name)?.expiry ?? {},
  };
}

/** `known` are the problems that the state alone shows. */
export function statusOf(
  { spec, roster, kubeconfig }: ClusterState,
  seen: Sightings,
  known: Problem[] = [],
  now = Date.now(),
): ClusterStatus {
  const nodes = roster.nodes.toSorted(
    (a, b) => a.role.localeCompare(b.role) || a.group.localeCompare(b.group) || a.index - b.index,
  );
  const masters = nodes.filter(({ role }) => role === "master");
  const kubeconfigExpiry = kubeconfigEnd(kubeconfig);
  const problems = [
    ...known,
    ...nodeProblems({ ...roster, nodes }, seen, now),
    ...routeProblems(spec, nodes, seen),
    ...etcdProblems(spec, masters, seen),
    ...endpointProblems(spec, masters, seen),
    ...backupProblems(spec, seen, now),
    ...seen.workloads,
    ...endingProblems(STORED_KUBECONFIG, [kubeconfigExpiry], now),
  ];
  const ignoresPolicies = seen.sight?.hasPolicies && spec.podNetwork === "flannel" && !spec.networkPolicy;
  const newest = seen.backups?.stored.at(-1);
  const { fixed, kubernetesVersion } = roster.cluster;
  return {
    name: fixed.name,
    endpoint: fixed.endpoint ?? fixed.externalEndpoint ?? masters[0]?.address,
    endpointHolders: masters.map(({ name }) => name).filter((name) => seen.vitals.get(name)?.holdsEndpoint),
    kubernetesVersion,
    nodes: nodes.map((node) => nodeStatusOf(node, seen)),
    spread: spreadOf(roster),
    etcd: seen.etcd,
    etcdSize: seen.store && { bytes: seen.store.bytes, quotaBytes: quotaOf(spec) },
    kubeconfigExpiry,
    newestBackup: newest && {
      name: newest.name,
      takenAt: newest.takenAt,
      ageSeconds: Math.max(0, Math.round((now - Date.parse(newest.takenAt)) / 1000)),
    },
    problems: [...seen.failures, ...problems.map(sentenceOf)],
    notes: ignoresPolicies ? [IGNORED_POLICIES] : [],
  };
}

async function historyOf({ engine, source }: Session): Promise<Operation[]> {
  return JSON.parse(
    await engine.command("stack", "history", "--json", "--page-size=20", "--stack", source.stack),
  );
}

/** The roster, and what the nodes say. What does not answer is among the problems, and is no error. */
export function status(target: StackTarget, options: RunOptions = {}): Promise<ClusterStatus> {
  return Session.during(target, options, async (session) => {
    const { stack } = session.source;
    const state = requireStack(await session.readState(), stack);
    const cluster = requireCluster(state, stack);
    const previous = state.previous;
    const look = new Look(cluster, previous, options.signal);
    const [history] = await Promise.all([
      historyOf(session),
      withAccess(cluster, (access) => look.through(access)).catch((error: unknown) => {
        if (!(error instanceof DroverError)) throw error;
        look.seen.failures.push(error.message);
      }),
    ]);
    throwIfCancelled(options.signal);
    return statusOf(cluster, look.seen, lastRunProblems(previous, state.pending.length, history));
  });
}
