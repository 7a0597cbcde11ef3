import type { Environment } from "../model/environment.js";
import type { Problem } from "../model/errors.js";
import { deepMerge } from "../model/json.js";
import { groupKey, hostLabelOf } from "../model/lookup.js";
import { type Group, MASTER_GROUP, type Role } from "../model/spec.js";
import { spellRuns } from "../plan/addresses.js";
import type { ClusterKeys } from "./schema/cluster.js";
import type { EnvironmentKeys } from "./schema/environment.js";
import { NODE_DEFAULTS, type NodeKeys } from "./schema/node.js";
import { nearest } from "./spelling.js";

/** The group that `nodes` counts. */
export const DEFAULT_GROUP = "worker";
const MAX_ADDRESSES = 65_536;

export interface Inherited {
  cluster: ClusterKeys;
  node: EnvironmentKeys["node"];
  environment: Environment;
  problems: Problem[];
}

/** The masters, then the worker groups, each with what it inherits filled in. */
export function groupsOf(from: Inherited): Group[] {
  const { cluster, node } = from;
  const counted: ClusterKeys["groups"] =
    cluster.nodes === undefined
      ? {}
      : { [DEFAULT_GROUP]: { count: Math.max(cluster.nodes - cluster.masters, 0) } };
  const workers = Object.entries(cluster.groups ?? counted).map(([name, own]) => {
    const shared = [node.worker, cluster.worker].map((layer) =>
      name === DEFAULT_GROUP ? layer : forOtherGroups(layer),
    );
    return groupOf(from, { name, role: "worker", count: own.count }, [...shared, own]);
  });
  return [
    groupOf(from, { name: MASTER_GROUP, role: "master", count: cluster.masters }, [
      node.master,
      cluster.master,
    ]),
    ...workers,
  ];
}

/** A name pattern without `{group}` would give two groups the same names. */
function forOtherGroups(layer: NodeKeys | undefined): NodeKeys {
  const { name, ...rest } = layer ?? {};
  return name && /\{group\}/i.test(name) ? { name, ...rest } : rest;
}

function groupOf(
  from: Inherited,
  head: { name: string; role: Role; count: number },
  written: (NodeKeys | undefined)[],
): Group {
  const layers = written.map(
    (layer) => Object.fromEntries(Object.entries(layer ?? {}).filter(isSet)) as NodeKeys,
  );
  const {
    name,
    networkOffset: _offset,
    addresses: _addresses,
    pools,
    memory,
    disk,
    extraDisks = [],
    extraNetworks = [],
    ...same
  }: NodeKeys = Object.assign({}, ...layers);
  return {
    ...same,
    ...head,
    namePattern: patternOf(from, head.name, name),
    addressing: addressingOf(from, head, layers),
    pools: poolsOf(from, head.name, pools),
    cpus: same.cpus ?? NODE_DEFAULTS.cpus,
    memoryMiB: memory ?? NODE_DEFAULTS.memoryMiB,
    ...(disk !== undefined && { diskGiB: disk }),
    extraDisksGiB: extraDisks.map(({ size }) => size),
    ...(extraDisks.some(({ mount }) => mount) && {
      extraDiskMounts: extraDisks.map(({ mount = "" }) => mount),
    }),
    extraNetworks,
    labels: Object.assign({}, ...layers.map(({ labels }) => labels)),
    annotations: Object.assign({}, ...layers.map(({ annotations }) => annotations)),
    taints: same.taints ?? [],
    kubelet: deepMerge(
      [from.cluster, ...layers].map(({ kubelet }) => kubelet),
      { lists: "replace" },
    ),
    cloudInit: deepMerge(
      [from.cluster, ...layers].map(({ cloudInit }) => cloudInit),
      { lists: "join" },
    ),
  };
}

function isSet([, value]: [string, unknown]): boolean {
  return value !== undefined;
}

function patternOf({ cluster, environment }: Inherited, group: string, written: string | undefined): string {
  const short = group === MASTER_GROUP ? "m" : group === DEFAULT_GROUP ? "w" : group;
  const values = new Map(
    Object.entries({ cluster: hostLabelOf(cluster.name), env: environment.name, group, index: "{index}" }),
  );
  const pattern = written ?? `{cluster}-${short}{index}`;
  return pattern
    .replace(/\{index:/gi, "{index:")
    .replace(/\{(\w+)\}/g, (placeholder, name: string) => values.get(name.toLowerCase()) ?? placeholder);
}

/** The nearest layer that says anything about addresses decides. */
function addressingOf(
  { problems }: Inherited,
  head: { name: string; count: number },
  layers: NodeKeys[],
): Group["addressing"] {
  const layer = layers.findLast(
    ({ networkOffset, addresses }) => networkOffset !== undefined || addresses?.length,
  );
  const { networkOffset, addresses: ranges = [] } = layer ?? {};
  const key = groupKey(head.name, "addresses");
  if (networkOffset !== undefined && ranges.length > 0) {
    problems.push({ key, message: "is given together with networkOffset", remedy: "Keep one of them." });
  }
  if (networkOffset !== undefined) return { offset: networkOffset };
  if (ranges.reduce((sum, [first, last]) => sum + last - first + 1, 0) > MAX_ADDRESSES) {
    problems.push({
      key,
      message: `has more than ${MAX_ADDRESSES} addresses`,
      remedy: "Write smaller ranges.",
    });
    return { addresses: [] };
  }
  return { addresses: spellRuns(ranges) };
}

function poolsOf(
  { environment, problems }: Inherited,
  group: string,
  wanted: string[] | undefined,
): string[] {
  const known = environment.pools.map(({ name }) => name);
  if (!wanted?.length) return known;
  for (const name of wanted.filter((pool) => !known.includes(pool))) {
    const meant = nearest(name, known);
    problems.push({
      key: groupKey(group, "pools"),
      message: `the environment has no pool named ${name}`,
      remedy: meant ? `Did you mean ${meant}?` : `Its pools are ${known.join(", ")}.`,
    });
  }
  return known.filter((name) => wanted.includes(name));
}
