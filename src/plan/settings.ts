import { section } from "../model/json.js";
import { groupOf, overrideOf, type Placed } from "../model/lookup.js";
import type { Part } from "../model/parts.js";
import type { Boot, FixedSettings, NodeRecord } from "../model/roster.js";
import { MASTER_GROUP, type Role, type Spec } from "../model/spec.js";
import { hasOwnReserve, pinsResources } from "../render/kubelet.js";
import { digest, type Fingerprints, inUse } from "./fingerprint.js";
import type { ChangeClass, Effect, KeyFingerprint, RosterPlace } from "./keys/entry.js";
import { KEYS, type ListedKey } from "./keys.js";

// The fingerprints that the table of keys gives for a cluster or a node, and the parts that apply them.

interface Stored extends KeyFingerprint<unknown> {
  key: ListedKey;
  store: RosterPlace;
}

const PLACES: Record<ChangeClass, RosterPlace> = {
  restart: "node.settings",
  "on roll": "node.boot",
  live: "cluster.settings",
  fixed: "cluster.fixed",
};

const STORED: Stored[] = KEYS.flatMap((key) =>
  key.fingerprints.map((each) => ({
    ...each,
    key,
    store: (each.change === key.change && key.storedIn) || PLACES[each.change],
  })),
);

/** Stands in for the node where a key has one value for the whole cluster. */
export const NO_NODE: Placed = { name: "", group: "", pool: "" };

/** The name of `etcdSettings` in a master's `settings`. */
export const ETCD = "etcd";

function storedIn(store: RosterPlace, role?: Role): Stored[] {
  const reaches = ({ scope }: Effect): boolean =>
    scope !== "cluster" && (scope !== "masters" || role === "master");
  return STORED.filter((each) => each.store === store && (!role || reaches(each)));
}

function roleOf({ group }: Placed): Role {
  return group === MASTER_GROUP ? "master" : "worker";
}

function nameFor({ name }: Stored, node: Pick<Placed, "name">): string {
  return name.replace("NAME", node.name);
}

function generalName(name: string): string {
  return name.replace(/^overrides\.[^.]+/, "overrides.NAME");
}

function read(
  wanted: Stored[],
  spec: Spec,
  node: Placed,
  templates: Record<string, string> = {},
): Fingerprints {
  const subject = { spec, node, templates };
  return inUse(
    Object.fromEntries(
      wanted.map((each) => [nameFor(each, node), each.read(each.key.valueIn(spec, node), subject)]),
    ),
  );
}

function partsFor({ parts = [], masterParts = [] }: Effect, role: Role): Part[] {
  return role === "master" ? [...parts, ...masterParts] : parts;
}

/** The settings whose change drains the node and restarts its Kubernetes parts. */
export function restartSettings(spec: Spec, node: Placed): Fingerprints {
  const counts = ({ key }: Stored): boolean => spec.bootstrap !== "none" || key.withoutKubernetes === true;
  return read(storedIn("node.settings", roleOf(node)).filter(counts), spec, node);
}

/** The live settings that a step applies on the node, named as in `clusterSettings`. */
export function liveSettings(spec: Spec, node: Placed): Fingerprints {
  return read(
    storedIn("cluster.settings", roleOf(node)).filter(({ parts }) => parts),
    spec,
    node,
  );
}

/** The live settings that show on the node, but that its VM or another resource carries. */
export function carriedSettings(spec: Spec, node: Placed): Fingerprints {
  return read(
    storedIn("cluster.settings", roleOf(node)).filter(({ parts }) => !parts),
    spec,
    node,
  );
}

/** The "on roll" settings that the node's VM would get if it were cloned today. */
export function bootOf(spec: Spec, node: Placed, templates: Record<string, string> = {}): Boot {
  return read(storedIn("node.boot", roleOf(node)), spec, node, templates);
}

/** What `ClusterRecord.settings` holds. */
export function clusterSettings(spec: Spec): Fingerprints {
  const shared = storedIn("cluster.settings").filter(({ scope }) => scope !== "node");
  const single = storedIn("cluster.settings").filter(({ scope }) => scope === "node");
  const overrides = Object.keys(spec.overrides).map((name) => read(single, spec, { ...NO_NODE, name }));
  return Object.assign(read(shared, spec, NO_NODE), ...overrides);
}

/** What `ClusterRecord.fixed` holds. */
export function fixedOf(spec: Spec): FixedSettings {
  return read(storedIn("cluster.fixed"), spec, NO_NODE) as Fingerprints & FixedSettings;
}

/** The keys of `ClusterRecord.settings` that bear on one node. */
export function liveKeysOf(node: { name: string; role: Role }): string[] {
  const wanted = storedIn("cluster.settings", node.role);
  const ownLast = wanted.toSorted((a, b) => Number(a.scope === "node") - Number(b.scope === "node"));
  return [...new Set(ownLast.map((each) => nameFor(each, node)))];
}

/** The values that a node's record holds in fields of their own, such as `cpus` and `labels.NAME`. */
export function nodeValues(record: NodeRecord, change?: ChangeClass): Fingerprints {
  const keys = KEYS.filter((key) => key.inRecord && (!change || key.change === change));
  return Object.assign({}, ...keys.map(({ inRecord }) => inRecord?.(record)));
}

/** The keys whose own fingerprint has this name. */
export function keysCoveredBy(name: string): ListedKey[] {
  const general = generalName(name);
  return KEYS.filter((key) => key.fingerprint && (key.storedAs ?? key.name) === general);
}

/** The parts that apply a fingerprint, one of `nodeValues`, or the request `renew`, on a node of a role. */
export function partsOf(name: string, role: Role): Part[] {
  if (name === ETCD) return role === "master" ? ["etcd"] : [];
  const effect =
    STORED.find((each) => each.name === generalName(name)) ??
    KEYS.find((key) => key.parts && !key.fingerprint && key.name === name.split(".")[0]);
  return !effect || (effect.scope === "masters" && role !== "master") ? [] : partsFor(effect, role);
}

/** The parts that follow new `cpus` or `memory`. What a kubelet reserves, or gives to single pods, goes by the VM's size. */
export function resizeParts(spec: Spec, node: Placed): Part[] {
  const { kubelet } = groupOf(spec, node);
  const followsSize = overrideOf(spec, node).allocatable || pinsResources(kubelet) || !hasOwnReserve(kubelet);
  return spec.bootstrap !== "none" && followsSize ? ["kubelet"] : [];
}

/** All of a Spec that reaches etcd's manifest and may be edited. */
export function etcdInputOf({ kubeadm, imageRepository }: Spec): object {
  const local = section(section(kubeadm, "etcd"), "local");
  return { ...(digest(local) && { local }), imageRepository };
}

/**
 * A digest that changes when etcd has to restart. It may cover a secret, so a roster may hold it only as
 * `settings[ETCD]` of a master, where the Codebook conceals it.
 */
export function etcdSettings(spec: Spec): string | undefined {
  return spec.bootstrap === "none" ? undefined : digest(etcdInputOf(spec));
}
