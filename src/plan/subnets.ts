/** What follows from nodes on several subnets. */
import type { Problem } from "../model/errors.js";
import { groupBy, groupKey, groupOf, namesOf, networkOf } from "../model/lookup.js";
import { networkIn, subnetsOf } from "../model/networks.js";
import type { NodeRecord } from "../model/roster.js";
import type { Spec } from "../model/spec.js";
import { macAddresses } from "../render/guestinfo.js";
import { isHostOf, runsOf, subnetHolding, toNumber } from "./addresses.js";
import type { Leaver } from "./membership.js";
import { labelValueOf } from "./records.js";

/** A node keeps its address through a replacement, and one that leaves needs its tunnel until it is drained. */
export function subnetRefusals(spec: Spec, staying: NodeRecord[], leavers: Leaver[]): Problem[] {
  const subnets = subnetsOf(spec);
  const pools = spec.environment.pools.map(({ name }) => name);
  const keyOf = (node: NodeRecord): string =>
    groupOf(spec, node).network
      ? groupKey(node.group, "network")
      : `env.pools.${pools.indexOf(node.pool)}.network`;
  const moved = staying.filter(
    (node) => pools.includes(node.pool) && !isHostOf(networkOf(spec, node).subnet, node.address),
  );
  const cutOff = leavers.flatMap(({ node, abandoned }) =>
    abandoned || subnetHolding(subnets, toNumber(node.address)) ? [] : node,
  );
  const problems = [...groupBy(moved, keyOf)].map(([key, nodes]) => ({
    key,
    message: `a node keeps its address, and that of ${namesOf(nodes)} would lie outside its subnet`,
    remedy:
      "Put the subnet back. To move nodes, add a pool or a group on the new subnet, and then empty the old one.",
  }));
  if (cutOff.length === 0) return problems;
  const message = `the subnet of ${namesOf(cutOff)} is no longer listed, so the pods there would lose their network before the drain`;
  return [
    ...problems,
    {
      key: "cluster.groups",
      message,
      remedy: "Let these nodes go first, as with count: 0. Take the subnet out in the next run.",
    },
  ];
}

/** The labels of the nodes that are on the subnet of `loadBalancer`, as alternatives. There are none where all nodes are. */
export function announcersOf(spec: Spec): Record<string, string>[] {
  const { environment, groups, loadBalancer } = spec;
  const subnets = subnetsOf(spec);
  if (subnets.length === 1) return [];
  const subnet = subnetHolding(subnets, runsOf(loadBalancer?.addresses ?? [])[0]?.[0] ?? 0);
  return groups
    .toSorted((a, b) => a.name.localeCompare(b.name))
    .flatMap((group) =>
      environment.pools
        .filter((pool) => networkIn(environment, group, pool).subnet === subnet)
        .map((pool) => ({ "drover/group": group.name, "drover/pool": labelValueOf(pool.name) })),
    );
}

export function announcerWarnings(spec: Spec, nodes: NodeRecord[]): string[] {
  const [run] = runsOf(spec.loadBalancer?.addresses ?? []);
  const subnet = run && subnetHolding(subnetsOf(spec), run[0]);
  const workers = nodes.filter(({ role }) => role === "worker");
  if (!subnet || (workers.length > 0 ? workers : nodes).some(({ address }) => isHostOf(subnet, address)))
    return [];
  return [`No node answers for the addresses of loadBalancer, as no worker is on ${subnet}.`];
}

/** A MAC comes from the end of a node's address, in which two subnets may agree. That matters on a port group that both have. */
export function macRefusals(spec: Spec, nodes: NodeRecord[], cloned: NodeRecord[]): Problem[] {
  if (subnetsOf(spec).length === 1) return [];
  const cards = nodes.flatMap((record) => {
    const group = groupOf(spec, record);
    const portGroups = [networkOf(spec, record), ...group.extraNetworks].map(({ name }) => name);
    return macAddresses({ group, record }).map((mac, at) => ({
      record,
      place: `${mac} on ${portGroups[at]}`,
    }));
  });
  for (const [place, same] of groupBy(cards, (card) => card.place)) {
    const records = same.map(({ record }) => record);
    const newcomer = records.length > 1 && records.find((record) => cloned.includes(record));
    if (!newcomer) continue;
    const message = `${namesOf(records)} would have the same MAC address, ${place}, as their addresses end alike`;
    return [
      {
        key: groupKey(newcomer.group, "networkOffset"),
        message,
        remedy: "Give one of them another offset or address.",
      },
    ];
  }
  return [];
}
