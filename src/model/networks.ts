/** Which network the nodes' first cards are on. */
import type { Environment, NodeNetwork, OwnNetwork, Pool } from "./environment.js";
import type { Group, Spec } from "./spec.js";

type Owner = { network?: OwnNetwork };

/** The nearest `network` decides whole: the group's, then the pool's, then the environment's. */
export function networkIn({ network: site }: Environment, group: Owner, pool: Owner = {}): NodeNetwork {
  const own = group.network ?? pool.network ?? site.name;
  return typeof own === "string" ? { name: own, subnet: site.subnet, gateway: site.gateway } : own;
}

export function portGroupOf({ network }: Owner): string | undefined {
  return typeof network === "object" ? network.name : network;
}

/** All that the config names, the environment's first. A node may live in a pool that its group no longer lists. */
export function networksOf({ environment, groups }: Spec): NodeNetwork[] {
  return [{}, ...environment.pools, ...groups].map((owner) => networkIn(environment, owner));
}

export function subnetsOf(spec: Spec): string[] {
  return [...new Set(networksOf(spec).map(({ subnet }) => subnet))];
}

/** Those on which a group may get a new node. */
export function subnetsOfGroup({ environment }: Spec, group: Group): string[] {
  const listed = environment.pools.filter(({ name }) => group.pools.includes(name));
  const open = listed.filter(({ weight, lost }: Pool) => weight > 0 && !lost);
  const pools = open.length > 0 ? open : listed;
  return [...new Set(pools.map((pool) => networkIn(environment, group, pool).subnet))];
}
