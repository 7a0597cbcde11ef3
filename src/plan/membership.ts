import type { Problem } from "../model/errors.js";
import { groupBy, groupKey, isListed, refOf } from "../model/lookup.js";
import type { NodeRecord, NodeRef, Roster } from "../model/roster.js";
import type { Group, Spec } from "../model/spec.js";
import { pickSurplus, placeNew } from "./placement.js";
import { freeSeats, type Seat, takenBy } from "./seats.js";

/** Who a node is. None of it changes while the node lives. */
export type Identity = Seat & Pick<NodeRecord, "role" | "group" | "pool" | "serial">;

export interface Leaver {
  node: NodeRecord;
  reason: string;
  /** Its VM can't be reached, and is left where it is. */
  abandoned: boolean;
}

export interface Membership {
  staying: NodeRecord[];
  leavers: Leaver[];
  arrivals: Identity[];
  abandoned: NodeRef[];
  nextSerial: number;
  problems: Problem[];
}

/** Decides who stays, who leaves and who comes. `dropped` are serials of nodes that autoscaling gives up. */
export function planMembership(spec: Spec, previous: Roster | undefined, dropped: number[] = []): Membership {
  const nodes = previous?.nodes ?? [];
  const leavers = leaversOf(spec, previous, dropped);
  const leaving = new Set(leavers.map(({ node }) => node));
  const staying = nodes.filter((node) => !leaving.has(node));

  const earlier = previous?.cluster.abandoned ?? [];
  const taken = takenBy(spec, [...nodes, ...earlier]);
  const before = groupBy(nodes, ({ group }) => group);
  let nextSerial = nodes.reduce(
    (next, { serial }) => Math.max(next, serial + 1),
    previous?.cluster.nextSerial ?? 1,
  );
  const arrivals: Identity[] = [];
  const problems: Problem[] = [];
  for (const group of spec.groups.toSorted(byPrecedence)) {
    const all = before.get(group.name) ?? [];
    const members = all.filter((node) => !leaving.has(node));
    const wanted = group.count - members.length;
    if (wanted <= 0) continue;
    const pools = placeNew(spec, group, members, wanted);
    if (pools.length === 0) problems.push(noPool(group));
    const seats = freeSeats(spec, group, new Set(all.map(({ index }) => index)), taken);
    for (const [seated, pool] of pools.entries()) {
      const seat = seats.next().value;
      if (!seat) {
        problems.push(noAddress(group, wanted, seated));
        break;
      }
      arrivals.push({ ...seat, role: group.role, group: group.name, pool: pool.name, serial: nextSerial++ });
    }
  }

  const released = new Set(spec.release);
  const lost = leavers.filter(({ abandoned }) => abandoned).map(({ node }) => refOf(node));
  problems.push(...lost.filter((node) => isListed(node, released)).map(releasedTooEarly));
  const kept = earlier.filter((node) => !isListed(node, released));
  const abandoned = [...new Map([...kept, ...lost].map((node) => [node.serial, node])).values()];
  return { staying, leavers, arrivals, abandoned, nextSerial, problems };
}

/** Pulumi hands over a map's keys sorted, so the file's order of groups may decide nothing. */
function byPrecedence(a: Group, b: Group): number {
  if (a.role !== b.role) return a.role === "master" ? -1 : 1;
  return a.name < b.name ? -1 : 1;
}

function leaversOf(spec: Spec, previous: Roster | undefined, dropped: number[]): Leaver[] {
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
  const rest = nodes.filter((node) => !reasons.has(node));
  const byGroup = groupBy(rest, ({ group }) => group);
  for (const group of spec.groups) {
    for (const node of pickSurplus(spec, group, byGroup.get(group.name) ?? [])) {
      reasons.set(node, `the group ${group.name} shrinks to ${group.count}`);
    }
  }
  return nodes.flatMap((node) => {
    const reason = reasons.get(node);
    return reason ? [{ node, reason, abandoned: isLost(node) }] : [];
  });
}

function noPool(group: Group): Problem {
  return {
    key: groupKey(group.name, "pools"),
    message: `no pool takes new nodes of the group ${group.name}: each of its pools is lost or has weight 0`,
    remedy: "Give one of them a weight above 0, add a pool, or lower the count.",
  };
}

function noAddress(group: Group, wanted: number, found: number): Problem {
  const key = "offset" in group.addressing ? "networkOffset" : "addresses";
  return {
    key: groupKey(group.name, key),
    message: `the group ${group.name} needs ${wanted} more address(es) and has ${found} free`,
    remedy:
      "Give it more addresses, or lower the count. An address is not free in the run that frees it, " +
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
