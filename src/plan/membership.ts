import type { Problem } from "../model/errors.js";
import { groupBy, groupKey, isListed, refOf } from "../model/lookup.js";
import { networkIn, subnetsOf } from "../model/networks.js";
import type { NodeRecord, NodeRef, Roster } from "../model/roster.js";
import type { Group, Spec } from "../model/spec.js";
import { type Reshaping, resize } from "./group-size.js";
import { freeSeats, type Seat, takenBy } from "./seats.js";

/** Who a node is. None of it changes while the node lives. */
export type Identity = Seat & Pick<NodeRecord, "role" | "group" | "pool" | "serial">;

/** `purpose` is said of a node that does not simply make up its group's count. */
export type Arrival = Identity & { purpose?: string };

export interface Leaver {
  node: NodeRecord;
  reason: string;
  /** Its VM can't be reached, and is left where it is. */
  abandoned: boolean;
}

export interface Membership {
  staying: NodeRecord[];
  leavers: Leaver[];
  arrivals: Arrival[];
  /** Serials of the nodes that stay or come beyond their group's count. */
  spares: number[];
  /** Serials of the nodes that a rebalance takes. */
  moved: number[];
  abandoned: NodeRef[];
  nextSerial: number;
  problems: Problem[];
}

/** Decides who stays, who leaves and who comes. `dropped` are serials of nodes that autoscaling gives up. */
export function planMembership(
  spec: Spec,
  previous: Roster | undefined,
  dropped: number[] = [],
  reshaping: Reshaping = {},
): Membership {
  const nodes = previous?.nodes ?? [];
  const earlier = previous?.cluster.abandoned ?? [];
  const going = namedLeavers(spec, previous, dropped);
  const taken = new Set([...takenBy(spec, [...nodes, ...earlier]), ...(reshaping.reserved ?? [])]);
  const before = groupBy(nodes, ({ group }) => group);
  let nextSerial = nodes.reduce(
    (next, { serial }) => Math.max(next, serial + 1),
    previous?.cluster.nextSerial ?? 1,
  );
  const arrivals: Arrival[] = [];
  const [spares, moved]: [number[], number[]] = [[], []];
  const problems: Problem[] = [];
  for (const group of spec.groups.toSorted(byPrecedence)) {
    const all = before.get(group.name) ?? [];
    const members = all.filter((node) => !going.has(node));
    const size = resize(spec, group, members, previous?.cluster ?? {}, reshaping);
    for (const [node, reason] of size.leaving) going.set(node, { node, reason, abandoned: false });
    spares.push(...size.spares.map(({ serial }) => serial));
    moved.push(...size.moved.map(({ serial }) => serial));
    if (size.lacksPool) problems.push(noPool(group));
    const indexes = new Set(all.map(({ index }) => index));
    const seats = new Map(
      subnetsOf(spec).map((subnet) => [subnet, freeSeats(spec, group, subnet, indexes, taken)]),
    );
    for (const [seated, { pool, isSpare, purpose }] of size.coming.entries()) {
      const { subnet } = networkIn(spec.environment, group, pool);
      const seat = seats.get(subnet)?.next().value;
      if (!seat) {
        problems.push(
          seats.size > 1
            ? noAddressOn(group, subnet, pool.name)
            : noAddress(group, size.coming.length, seated, purpose),
        );
        break;
      }
      const serial = nextSerial++;
      if (isSpare) spares.push(serial);
      const { role, name } = group;
      arrivals.push({ ...seat, role, group: name, pool: pool.name, serial, ...(purpose && { purpose }) });
    }
  }
  const staying = nodes.filter((node) => !going.has(node));
  const leavers = nodes.flatMap((node) => going.get(node) ?? []);

  const released = new Set(spec.release);
  const lost = leavers.filter(({ abandoned }) => abandoned).map(({ node }) => refOf(node));
  problems.push(...lost.filter((node) => isListed(node, released)).map(releasedTooEarly));
  const kept = earlier.filter((node) => !isListed(node, released));
  const abandoned = [...new Map([...kept, ...lost].map((node) => [node.serial, node])).values()];
  return { staying, leavers, arrivals, spares, moved, abandoned, nextSerial, problems };
}

/** Pulumi hands over a map's keys sorted, so the file's order of groups may decide nothing. */
function byPrecedence(a: Group, b: Group): number {
  if (a.role !== b.role) return a.role === "master" ? -1 : 1;
  return a.name < b.name ? -1 : 1;
}

/** The nodes that go whatever their group's count is. */
function namedLeavers(spec: Spec, previous: Roster | undefined, dropped: number[]): Map<NodeRecord, Leaver> {
  const nodes = previous?.nodes ?? [];
  const lostPools = new Set(spec.environment.pools.filter(({ lost }) => lost).map(({ name }) => name));
  const givenUp = new Set(previous?.cluster.abandoned.map(({ serial }) => serial));
  const removed = new Set(spec.remove);
  const groups = new Set(spec.groups.map(({ name }) => name));
  const isLost = (node: NodeRecord): boolean => lostPools.has(node.pool) || givenUp.has(node.serial);

  const reasons = new Map<NodeRecord, string>();
  for (const node of nodes) {
    if (isLost(node)) reasons.set(node, `the pool ${node.pool} is lost; its VM is abandoned`);
    else if (isListed(node, removed)) reasons.set(node, "listed in remove");
    else if (dropped.includes(node.serial)) reasons.set(node, "chosen by autoscaling");
    else if (!groups.has(node.group)) reasons.set(node, `the group ${node.group} is gone`);
  }
  return new Map([...reasons].map(([node, reason]) => [node, { node, reason, abandoned: isLost(node) }]));
}

function noPool(group: Group): Problem {
  return {
    key: groupKey(group.name, "pools"),
    message: `no pool takes new nodes of the group ${group.name}: each of its pools is lost or has weight 0`,
    remedy: "Give one of them a weight above 0, add a pool, or lower the count.",
  };
}

function addressKeyOf({ name, addressing }: Group): string {
  return groupKey(name, "offset" in addressing ? "networkOffset" : "addresses");
}

function noAddressOn(group: Group, subnet: string, pool: string): Problem {
  return {
    key: addressKeyOf(group),
    message: `the group ${group.name} has no free address in ${subnet}, for a new node in the pool ${pool}`,
    remedy: "Give it more addresses there, or leave that pool out of its pools.",
  };
}

function noAddress(group: Group, wanted: number, found: number, purpose?: string): Problem {
  return {
    key: addressKeyOf(group),
    message: `the group ${group.name} needs ${wanted} more address(es)${purpose ? ` for a node that joins ${purpose},` : ""} and has ${found} free`,
    remedy:
      `Give it more addresses, or ${purpose ? "take maxSurge or rebalance out" : "lower the count"}. ` +
      "An address is not free in the run that frees it, " +
      "while it is listed in remove, or while an abandoned node holds it.",
  };
}

function releasedTooEarly(node: NodeRef): Problem {
  return {
    key: "cluster.release",
    message: `${node.name} is listed in release, but has yet to leave the cluster from the lost pool ${node.pool}`,
    remedy: "Take it out of release and apply. List it again once its VM is known to be gone.",
  };
}
