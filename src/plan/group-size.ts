/** Which nodes one group gives up, and where it gets new ones. */
import type { Pool } from "../model/environment.js";
import type { ClusterRecord, NodeRecord } from "../model/roster.js";
import type { Group, Spec } from "../model/spec.js";
import { pickMoves, pickSurplus, placeNew } from "./placement.js";

/** What a run asks of the groups besides their counts. */
export interface Reshaping {
  rebalances?: boolean;
  /** Further addresses that no new node may have. */
  reserved?: string[];
  /** By group, how many of its serving nodes are replaced. Left out: spare nodes neither come nor go. */
  replacing?: ReadonlyMap<string, number>;
}

export interface Resizing {
  /** Each with its reason. */
  leaving: Map<NodeRecord, string>;
  /** The nodes that a rebalance takes. */
  moved: NodeRecord[];
  /** The nodes that stay beyond the count. */
  spares: NodeRecord[];
  coming: { pool: Pool; isSpare?: boolean; purpose?: string }[];
  /** It needs a new node, and no pool takes one. */
  lacksPool: boolean;
}

export const SPARE_GOES = "it was a spare, and is no longer needed";

/** `nodes` are the group's, less those that leave whatever its count is. */
export function resize(
  spec: Spec,
  group: Group,
  nodes: NodeRecord[],
  { spares: spareSerials = [], goFirst = [] }: Pick<ClusterRecord, "spares" | "goFirst">,
  { rebalances, replacing }: Reshaping,
): Resizing {
  const marked = nodes.filter(({ serial }) => spareSerials.includes(serial));
  // A group that is short of its count keeps a spare, rather than have one node go and another come.
  const spares = marked.slice(Math.max(group.count - (nodes.length - marked.length), 0));
  const members = nodes.filter((node) => !spares.includes(node));
  const { leaving, pools } = rebalances
    ? pickMoves(spec, group, members)
    : byCount(spec, group, members, goFirst);
  const staying = members.filter((node) => !leaving.includes(node));
  // The cluster's data lies on its masters, so one of them stays until a run has seen the new ones join.
  const [keeper] = group.role === "master" && rebalances && staying.length === 0 ? leaving : [];
  const moved = leaving.filter((node) => node !== keeper);

  const replaced = replacing?.get(group.name) ?? 0;
  const kept = replacing && replaced === 0 ? [] : spares;
  const lacking = Math.min(spec.maxSurge ?? 0, replaced) - kept.length;
  const placed = [...staying, ...kept, ...pools.map(({ name }) => ({ pool: name, serial: 0 }))];
  const reasonFor = ({ pool }: NodeRecord): string =>
    rebalances
      ? `rebalance: ${pool} has more than its share`
      : `the group ${group.name} shrinks to ${group.count}`;
  return {
    leaving: new Map([
      ...moved.map((node) => [node, reasonFor(node)] as const),
      ...spares.filter((node) => !kept.includes(node)).map((node) => [node, SPARE_GOES] as const),
    ]),
    moved: rebalances ? moved : [],
    spares: [...kept, ...(keeper ? [keeper] : [])],
    coming: [
      ...pools.map((pool) => ({
        pool,
        ...(rebalances && leaving.length > 0 && { purpose: "to rebalance" }),
      })),
      // A group whose pools take no new node is replaced in place, with no spare.
      ...placeNew(spec, group, placed, lacking).map((pool) => ({
        pool,
        isSpare: true,
        purpose: "as a spare while others are replaced",
      })),
    ],
    lacksPool: staying.length + pools.length < group.count,
  };
}

function byCount(
  spec: Spec,
  group: Group,
  members: NodeRecord[],
  goFirst: number[],
): { leaving: NodeRecord[]; pools: Pool[] } {
  const surplus = members.length - group.count;
  if (surplus <= 0) return { leaving: [], pools: placeNew(spec, group, members, -surplus) };
  const first = members.filter(({ serial }) => goFirst.includes(serial)).slice(-surplus);
  const rest = members.filter((node) => !first.includes(node));
  return { leaving: [...first, ...pickSurplus(spec, group, rest)], pools: [] };
}
