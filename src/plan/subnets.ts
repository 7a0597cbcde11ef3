/** What follows from nodes on several subnets. */
import type { Problem } from "../model/errors.js";
import type { History } from "../model/history.js";
import { groupBy, groupKey, groupOf, namesOf, networkOf } from "../model/lookup.js";
import { networkIn, subnetsOf } from "../model/networks.js";
import type { NodeRecord } from "../model/roster.js";
import type { Spec } from "../model/spec.js";
import { isTunnelled } from "../render/flannel.js";
import { macAddresses } from "../render/guestinfo.js";
import { isHostOf, runsOf, subnetHolding } from "./addresses.js";
import type { Leaver } from "./membership.js";
import { labelValueOf } from "./records.js";

/** A node keeps its address, also through a replacement. */
export function subnetRefusals(spec: Spec, staying: NodeRecord[]): Problem[] {
  const pools = spec.environment.pools.map(({ name }) => name);
  const keyOf = (node: NodeRecord): string =>
    groupOf(spec, node).network
      ? groupKey(node.group, "network")
      : `env.pools.${pools.indexOf(node.pool)}.network`;
  const moved = staying.filter(
    (node) => pools.includes(node.pool) && !isHostOf(networkOf(spec, node).subnet, node.address),
  );
  return [...groupBy(moved, keyOf)].map(([key, nodes]) => ({
    key,
    message: `a node keeps its address, and that of ${namesOf(nodes)} would lie outside its subnet`,
    remedy:
      "Put the subnet back, or list these nodes in remove. To move nodes, add a pool on the new subnet, and rebalance.",
  }));
}

/** flannel changes before nodes leave. That is no refusal, since the old file must take back a run that added their subnet. */
export function tunnelWarnings(spec: Spec, { nodes }: History, leavers: Leaver[]): string[] {
  if (spec.podNetwork !== "flannel" || spec.bootstrap === "none" || isTunnelled(spec)) return [];
  const cutOff = leavers
    .filter(({ node, abandoned }) => !abandoned && nodes.get(node.name)?.furthest === "member")
    .flatMap(({ node }) => (isHostOf(spec.environment.network.subnet, node.address) ? [] : node));
  if (cutOff.length === 0) return [];
  return [
    `The tunnel ends before the drain of ${namesOf(cutOff)}, so pods there are cut off until they have moved. ` +
      "To avoid that, let those nodes go in one run, and take their subnet out in the next.",
  ];
}

/** The node subnet that holds the first address of `loadBalancer`. */
export function announcedSubnet(spec: Spec): string | undefined {
  const [run] = runsOf(spec.loadBalancer?.addresses ?? []);
  return run && subnetHolding(subnetsOf(spec), run[0]);
}

/** The labels of the nodes that are on the subnet of `loadBalancer`, as alternatives. There are none where all nodes are. */
export function announcersOf(spec: Spec): Record<string, string>[] {
  const { environment, groups } = spec;
  if (subnetsOf(spec).length === 1) return [];
  const subnet = announcedSubnet(spec);
  return groups
    .toSorted((a, b) => a.name.localeCompare(b.name))
    .flatMap((group) =>
      environment.pools
        .filter((pool) => networkIn(environment, group, pool).subnet === subnet)
        .map((pool) => ({ "drover/group": group.name, "drover/pool": labelValueOf(pool.name) })),
    );
}

export function announcerWarnings(spec: Spec, nodes: NodeRecord[]): string[] {
  const subnet = announcedSubnet(spec);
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
