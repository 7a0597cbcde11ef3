import type { NodeNetwork, Pool } from "./environment.js";
import { networkIn } from "./networks.js";
import type { NodeRecord, NodeRef, Roster } from "./roster.js";
import { type Group, MASTER_GROUP, type NodeOverride, type Spec } from "./spec.js";
import type { Peer } from "./steps.js";

export type Placed = Pick<NodeRecord, "name" | "group" | "pool">;

/** For nodes of the planned roster. The group of a node that leaves may be gone. */
export function groupOf(spec: Spec, node: Placed): Group {
  const group = spec.groups.find(({ name }) => name === node.group);
  if (!group) throw new Error(`${node.name} is in the group ${node.group}, which the spec lacks`);
  return group;
}

export function poolOf(spec: Spec, node: Placed): Pool {
  const pool = spec.environment.pools.find(({ name }) => name === node.pool);
  if (!pool) throw new Error(`${node.name} is in the pool ${node.pool}, which the spec lacks`);
  return pool;
}

export function templateOf(spec: Spec, node: Placed): string {
  return groupOf(spec, node).template ?? poolOf(spec, node).template ?? spec.environment.template;
}

export function networkOf(spec: Spec, node: Placed): NodeNetwork {
  return networkIn(spec.environment, groupOf(spec, node), poolOf(spec, node));
}

export function overrideOf(spec: Spec, node: Pick<Placed, "name">): NodeOverride {
  return spec.overrides[node.name] ?? {};
}

/** The config key of one of a group's settings. */
export function groupKey(group: string, key: string): string {
  if (group !== MASTER_GROUP) return `cluster.groups.${group}.${key}`;
  return key === "count" ? "cluster.masters" : `cluster.master.${key}`;
}

/** What `remove` and `release` may call a node. */
export function aliasesOf(node: NodeRef): string[] {
  return [node.name, node.fqdn, node.address];
}

export function isListed(node: NodeRef, list: ReadonlySet<string>): boolean {
  return aliasesOf(node).some((alias) => list.has(alias));
}

export function refOf({ name, fqdn, role, pool, address, serial }: NodeRef): NodeRef {
  return { name, fqdn, role, pool, address, serial };
}

export function groupBy<Item>(items: readonly Item[], keyOf: (item: Item) => string): Map<string, Item[]> {
  const groups = new Map<string, Item[]>();
  for (const item of items) {
    const members = groups.get(keyOf(item));
    if (members) members.push(item);
    else groups.set(keyOf(item), [item]);
  }
  return groups;
}

/** A group's nodes, less its spares. */
export function countedNodes({ cluster, nodes }: Roster, group: string): NodeRecord[] {
  return nodes.filter((node) => node.group === group && !cluster.spares?.includes(node.serial));
}

/** A few names for a message. */
export function namesOf(nodes: readonly { name: string }[]): string {
  const shown = nodes.slice(0, 6).map(({ name }) => name);
  return shown.join(", ") + (nodes.length > shown.length ? ` and ${nodes.length - shown.length} more` : "");
}

export function overridesAddresses(override: NodeOverride | undefined): boolean {
  const lists = [override?.internalAddresses, override?.externalAddresses, override?.hostnames];
  return lists.some((list) => list !== undefined && list.length > 0);
}

export function peerOf({ name, fqdn, role, address }: Peer): Peer {
  return { name, fqdn, role, address };
}

/** Oldest first. */
export function mastersOf<T extends NodeRef>(nodes: T[]): T[] {
  return nodes.filter((node) => node.role === "master").sort((a, b) => a.serial - b.serial);
}

/** A cluster's name as it stands in a host name. */
export function hostLabelOf(cluster: string): string {
  return cluster.replaceAll(".", "-");
}
