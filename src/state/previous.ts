/** Reads a stack's stored resources, and says what earlier runs have done to one cluster. */

import { seriesOf } from "../model/backup.js";
import { InputError } from "../model/errors.js";
import type { History } from "../model/history.js";
import { unionOf } from "../model/parts.js";
import type { WatchRequest } from "../model/plan.js";
import { type ClusterRecord, FORMAT } from "../model/roster.js";
import { DEFAULT_PARALLELISM, type Spec } from "../model/spec.js";
import { ENV, type RegistrationOutput } from "../model/steps.js";
import { runsOf, spellRuns } from "../plan/addresses.js";
import { dataPlaceOf } from "../plan/data-place.js";
import { type AppliedAddons, type Origins, readAppliedAddons, type Sources } from "./addons.js";
import { childrenOfCluster, clustersIn, prefixOf } from "./children.js";
import { doneCluster, type LastRun, runningVersion } from "./cluster.js";
import { type FormatOneOutputs, readFormatOne, recordOfFormatOne } from "./format-1.js";
import { NOTHING_UNLISTED, type Unlisted } from "./machine.js";
import { COMMAND_TYPE, LIFETIME_TYPE, MACHINE_TYPE, NODE_TYPE, RULE_RELEASE, RULE_TYPE } from "./names.js";
import { type NodeState, type PreviousNode, reachOf, readNode, wasCloned } from "./node.js";
import type { Attempt, StoredClusterOutputs } from "./outputs.js";
import {
  childrenOfNodes,
  jsonOf,
  objectsIn,
  revisionOf,
  type StoredMachine,
  type StoredObject,
  type StoredResource,
  splitUrn,
  storedMachine,
  textOf,
} from "./resources.js";
import { parseRoster } from "./roster.js";

/** What the earlier runs left of one cluster. */
export interface Previous extends History {
  /** The Cluster's URN, what its children's names start with, and its outputs as they are stored. */
  component?: { urn: string; prefix: string; outputs: Record<string, unknown> };
  /** Those of each Node, by its resource name. */
  nodeOutputs: Map<string, Record<string, unknown> | undefined>;
  nodes: Map<string, PreviousNode>;
  /** The digests that the roster names only by their place in this list. */
  ledger?: string[];
  /** What tells the cluster's data from any other, once a registration has reported it. */
  dataId?: string;
  /** What the names of this stack's scheduled backups end in. */
  series?: string;
  /** The admin's. */
  kubeconfig?: string;
  /** VMs that drover no longer manages, and will never ask vCenter to delete. */
  retired: StoredMachine[];
  rules: Record<string, unknown>[];
  /** The type of each of the Cluster's own children, by resource name. */
  children: Map<string, string>;
  /** The stdin with which each of the Cluster's own commands last succeeded. */
  inputs: { prepare?: string; members?: string };
  addons: AppliedAddons;
  /** The Kubernetes objects that are resources of their own: flannel's, the cloud provider's and the manifests'. */
  objects: StoredObject[];
  /** What each rule's release last stood for, by its resource name. See components/vsphere/anti-affinity.ts. */
  ruleReleases: Map<string, string>;
  /** How many runs have started. */
  runs: number;
  /** The number of the run that last noted its end. */
  lastFinished?: number;
  /** The number of the last run whose restore got too far to be withdrawn. */
  restoredIn?: number;
  /** The last run was one of `drover watch`. */
  byWatch: boolean;
  /** The tags and custom attributes that the last run set out to remove. */
  unlisted: Unlisted;
}

/** The Cluster to read: by URN, or by SSH principal if it has been renamed. Neither: the stack's first. */
export interface Which {
  urn?: string;
  principal?: string;
}

/** A Cluster's outputs, as far as a format may have them. Format 1 has `wished` for a run of watch. */
type ClusterOutputs = Partial<StoredClusterOutputs> &
  Partial<{
    principal: string;
    ledger: string[];
    origins: Origins;
    sources: Sources;
    unlisted: Unlisted;
    wished: boolean;
  }>;

function noCluster(): Previous {
  return {
    nodes: new Map(),
    nodeOutputs: new Map(),
    retired: [],
    rules: [],
    children: new Map(),
    inputs: {},
    addons: readAppliedAddons([]),
    objects: [],
    ruleReleases: new Map(),
    settled: false,
    runs: 0,
    finished: true,
    byWatch: false,
    unlisted: NOTHING_UNLISTED,
    warnings: [],
  };
}

export function readPrevious(resources: StoredResource[], which: Which = {}): Previous {
  const clusters = clustersIn(resources);
  const cluster = which.urn
    ? (clusters.find(({ urn }) => urn === which.urn) ??
      clusters.find(({ outputs }) => outputs?.principal === which.principal))
    : clusters[0];
  const principal = cluster?.outputs?.principal ?? which.principal;
  const components = resources.filter(
    ({ type, outputs }) => type === NODE_TYPE && outputs?.principal === principal,
  );
  if (!cluster) {
    if (components.length === 0) return noCluster();
    const remedy = "Import the stack's last good state with `pulumi stack import`.";
    throw new InputError([{ message: "The state holds this cluster's nodes but not its record.", remedy }]);
  }

  const outputs = cluster.outputs as ClusterOutputs;
  const prefix = prefixOf(cluster);
  const children = childrenOfCluster(cluster, clusters, resources);
  const child = (type: string, name: string): StoredResource | undefined =>
    children.find((each) => each.type === type && each.name === name);
  const [prepare, members] = [child(COMMAND_TYPE, "prepare"), child(COMMAND_TYPE, "members")];
  const lastFinished = child(LIFETIME_TYPE, "lifetime")?.outputs?.finished as number | undefined;
  const finished = lastFinished === outputs.runs;
  const isPrepared = !outputs.prepares || revisionOf(prepare) >= Number(outputs.runs);
  const run = (members?.outputs?.environment as Record<string, string> | undefined)?.[ENV.run];
  const spec = outputs.spec && withDefaults(outputs.spec);
  return {
    ...readNodes(outputs, components, resources, { finished, isPrepared }),
    component: { urn: cluster.urn, prefix, outputs },
    nodeOutputs: new Map(components.map(({ urn, outputs }) => [splitUrn(urn).name, outputs])),
    spec,
    applied: !finished && outputs.applied ? withDefaults(outputs.applied) : spec,
    finished,
    lastFinished,
    settled: members !== undefined,
    ledger: outputs.ledger,
    series: run && seriesOf(run),
    kubeconfig: textOf(child(COMMAND_TYPE, "kubeconfig"), "stdout"),
    retired: children
      .filter(({ type, name }) => type === MACHINE_TYPE && name.startsWith("retired-"))
      .map(storedMachine),
    rules: resources.filter(({ type }) => type === RULE_TYPE).map(({ outputs }) => outputs ?? {}),
    children: new Map(children.map(({ name, type }) => [`${prefix}${name}`, type])),
    inputs: { prepare: textOf(prepare, "stdin"), members: textOf(members, "stdin") },
    addons: readAppliedAddons(children, outputs.origins, outputs.sources),
    objects: children.flatMap(objectsIn),
    ruleReleases: new Map(
      children
        .filter(({ type, name }) => type === COMMAND_TYPE && name.startsWith(RULE_RELEASE))
        .map(({ name, outputs }) => [`${prefix}${name}`, String(outputs?.triggers)]),
    ),
    byWatch: isByWatch(outputs),
    unlisted: outputs.unlisted ?? NOTHING_UNLISTED,
  };
}

function isByWatch({ watchRequest, wished }: ClusterOutputs): boolean {
  return watchRequest !== undefined || wished === true;
}

/** A stored spec lacks the keys that came after the release that stored it. Format 1 lists every single address. */
function withDefaults(stored: Partial<Spec>): Spec {
  const groups = stored.groups?.map(({ addressing, ...group }) => ({
    ...group,
    addressing: "offset" in addressing ? addressing : { addresses: spellRuns(runsOf(addressing.addresses)) },
  }));
  return { parallelism: DEFAULT_PARALLELISM, ...stored, groups } as Spec;
}

function readNodes(
  outputs: ClusterOutputs,
  components: StoredResource[],
  resources: StoredResource[],
  { finished, isPrepared }: { finished: boolean; isPrepared: boolean },
): Pick<Previous, "roster" | "nodes" | "runs" | "restoredIn" | "dataId" | "unfinished" | "warnings"> {
  const { meant, states } = meantOf(outputs, components, resources);
  const reach = reachOf(states, Number(outputs.runs), isPrepared);
  const warnings: string[] = [];
  const read = states.map((state) => {
    const node = readNode(state, reach(state), meant.fixed.bootstrap !== "none");
    if (!state.formatOne) return node;
    const migrated = readFormatOne(node, state, state.formatOne, { ...meant, finished }, states);
    warnings.push(...migrated.warnings);
    return migrated.node;
  });

  const masters = states.filter((state) => state.meant.role === "master");
  const lastRun: LastRun = {
    meant,
    before: finished ? undefined : outputs.before,
    byWatch: isByWatch(outputs),
  };
  const running = runningVersion(lastRun, read);
  const restoredIn = lastRestoreOf(outputs, masters);
  const nodes = states.flatMap((state, at): PreviousNode[] => {
    const node = read[at];
    // One that never got a VM holds no place, so that a wrong address or pool can still be mended.
    if (!node || (!state.machine && !state.trust)) return [];
    // One that has not joined runs no version yet, so a mistyped one is no bar to the right one.
    const record = node.stage === "member" ? node.record : { ...node.record, kubernetesVersion: running };
    // A worker that was last registered before a restore must follow it, whatever that run meant to do with it.
    const follows =
      record.role === "worker" &&
      node.stage === "member" &&
      revisionOf(state.registration) < (restoredIn ?? 0);
    const begun = follows ? { ...node.begun, parts: unionOf(node.begun?.parts, ["restored"]) } : node.begun;
    return [{ ...node, record, ...(begun && { begun }) }];
  });

  const reports = states.map(({ registration }) => jsonOf<RegistrationOutput>(registration, "stdout"));
  const identity = meant.identity ?? reports.find((report) => report?.identity)?.identity;
  const cluster = {
    ...doneCluster(lastRun, nodes, masters.some(wasCloned) || !identity),
    ...(identity && { identity }),
  };
  const revisions = states.flatMap(({ drain, trust, registration }) =>
    [drain, trust, registration].map(revisionOf),
  );
  return {
    roster: { format: FORMAT, cluster, nodes: nodes.map(({ record }) => record) },
    nodes: new Map(nodes.map((node) => [node.record.name, node])),
    // A run's number must be new to every command, even if the Cluster's own outputs were lost.
    runs: Math.max(Number(outputs.runs), ...revisions),
    restoredIn,
    dataId: reports.find((report) => report?.dataId)?.dataId,
    ...(!finished && {
      unfinished: { requests: meant.requests, ...stillAsked(outputs.watchRequest, nodes) },
    }),
    warnings,
  };
}

/** A restore can't be withdrawn once every master of its run has a new VM. */
function lastRestoreOf(
  { restores, restoredIn, runs }: ClusterOutputs,
  masters: NodeState[],
): number | undefined {
  const restored = masters.filter(({ attempt }) => attempt?.run === runs);
  return restores && restored.every(wasCloned) ? runs : restoredIn;
}

/** The records as the last run stored them, in today's format. */
function meantOf(
  { format, record, spec, runs, unfinishedNodes = [] }: ClusterOutputs,
  components: StoredResource[],
  resources: StoredResource[],
): { meant: ClusterRecord; states: (NodeState & { formatOne?: FormatOneOutputs })[] } {
  const where = "the stack's state";
  const { cluster } = parseRoster({ format, cluster: record, nodes: [] }, where);
  // A Node has a format of its own, as one that was leaving is not stored again.
  const { nodes } = parseRoster(
    { format: FORMAT, cluster, nodes: components.map(({ outputs }) => outputs?.record) },
    where,
  );
  const childrenOf = childrenOfNodes(resources);
  const states = nodes.map((node, at) => {
    const { urn = "", outputs = {} } = components[at] ?? {};
    const attempt = outputs.attempt as Attempt | undefined;
    const isSpent = attempt && attempt.run < Number(runs) && !unfinishedNodes.includes(node.name);
    if (outputs.format)
      return { ...childrenOf(urn), meant: node, ...(isSpent ? { spent: attempt } : { attempt }) };
    const formatOne = outputs as unknown as FormatOneOutputs;
    return { ...childrenOf(urn), meant: recordOfFormatOne(node, cluster, nodes), formatOne };
  });
  // A state has its nodes in the order in which the engine happened to finish them.
  states.sort((a, b) => a.meant.serial - b.meant.serial);
  // The stored config says where the data lies if the record does not.
  return { meant: { ...(spec && { dataPlace: dataPlaceOf(spec) }), ...cluster }, states };
}

/** What is left of a request of watch whose run failed. */
function stillAsked(
  request: WatchRequest | undefined,
  nodes: PreviousNode[],
): { watchRequest?: WatchRequest } {
  if (!request) return {};
  const waiting = nodes.filter(({ awaitsReplacement }) => awaitsReplacement).map(({ record }) => record.name);
  return { watchRequest: { ...request, replace: request.replace.filter((name) => waiting.includes(name)) } };
}

export function hostKeysOf({ nodes }: Previous): Record<string, string> {
  return Object.fromEntries([...nodes].flatMap(([name, { hostKey }]) => (hostKey ? [[name, hostKey]] : [])));
}
