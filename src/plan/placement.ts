import type { Pool } from "../model/environment.js";
import { groupBy } from "../model/lookup.js";
import type { Group, Spec } from "../model/spec.js";

interface PooledNode {
  pool: string;
  serial: number;
}

/** A pool, as one group sees it. */
interface Slot {
  pool: Pool;
  /** 0 where the group gets no new nodes. */
  weight: number;
  count: number;
}

/** The pools of a group's next nodes, in order. Empty if no pool takes any. */
export function placeNew(spec: Spec, group: Group, members: readonly PooledNode[], wanted: number): Pool[] {
  const slots = slotsOf(spec, group, members);
  const open = slots.filter(({ weight }) => weight > 0);
  const chosen: Pool[] = [];
  while (chosen.length < wanted) {
    const slot = highest(open, group.role === "master" ? masterNeed(slots) : shortfall(open));
    if (!slot) break;
    slot.count++;
    chosen.push(slot.pool);
  }
  return chosen;
}

/** The members that a scale-down takes: each time the newest of the pool with the largest surplus. */
export function pickSurplus<Node extends PooledNode>(
  spec: Spec,
  group: Group,
  members: readonly Node[],
): Node[] {
  const slots = slotsOf(spec, group, members);
  const oldestFirst = members.toSorted((a, b) => a.serial - b.serial);
  const byPool = groupBy(oldestFirst, ({ pool }) => pool);
  const newest = (slot: Slot): number => byPool.get(slot.pool.name)?.at(-1)?.serial ?? 0;
  const unlisted = oldestFirst.filter(
    ({ pool }) => !spec.environment.pools.some(({ name }) => name === pool),
  );
  const leaving = unlisted.reverse().slice(0, Math.max(members.length - group.count, 0));
  while (members.length - leaving.length > group.count) {
    const excess = group.role === "master" ? masterExcess(slots) : surplus(slots);
    const used = slots.filter(({ count }) => count > 0);
    const slot = highest(used, (candidate) => [...excess(candidate), newest(candidate)]);
    const node = slot && byPool.get(slot.pool.name)?.pop();
    if (!node) break;
    slot.count--;
    leaving.push(node);
  }
  return leaving;
}

/**
 * The fewest moves after which each pool has its share of the group's count, rounded up or down. Masters are spread by
 * rules of their own, so they only leave the pools that take none.
 */
export function pickMoves<Node extends PooledNode>(
  spec: Spec,
  group: Group,
  members: readonly Node[],
): { leaving: Node[]; pools: Pool[] } {
  const slots = slotsOf(spec, group, members);
  const { total } = totalsOf(slots);
  if (group.role === "master" || total === 0) {
    const open = new Set(slots.flatMap(({ pool, weight }) => (weight > 0 ? pool.name : [])));
    const settled = members.filter(({ pool }) => open.has(pool));
    return {
      leaving: [...members.filter(({ pool }) => !open.has(pool)), ...pickSurplus(spec, group, settled)],
      pools: placeNew(spec, group, settled, group.count - settled.length),
    };
  }
  const shares = slots.map((slot) => {
    const target = Math.floor((group.count * slot.weight) / total);
    return { ...slot, target, remainder: group.count * slot.weight - target * total };
  });
  // Rounding up saves a move in a pool that has the node already.
  const savesMove = ({ count, target }: (typeof shares)[number]): number => Number(count > target);
  const roundedUp = shares
    .filter(({ remainder }) => remainder > 0)
    .sort((a, b) => savesMove(b) - savesMove(a) || b.remainder - a.remainder)
    .slice(0, group.count - shares.reduce((sum, { target }) => sum + target, 0));
  for (const share of roundedUp) share.target++;
  const oldestFirst = members.toSorted((a, b) => a.serial - b.serial);
  const byPool = groupBy(oldestFirst, ({ pool }) => pool);
  return {
    leaving: shares.flatMap(({ pool, target }) => byPool.get(pool.name)?.slice(target) ?? []),
    pools: shares.flatMap(({ pool, target, count }) => Array<Pool>(Math.max(target - count, 0)).fill(pool)),
  };
}

function slotsOf(spec: Spec, group: Group, members: readonly PooledNode[]): Slot[] {
  const byPool = groupBy(members, ({ pool }) => pool);
  const allowed = new Set(group.pools);
  const plainCycle = spec.placement === "roundRobin";
  const slots = spec.environment.pools.map((pool) => {
    const weight = pool.lost || !allowed.has(pool.name) ? 0 : pool.weight;
    return {
      pool,
      weight: plainCycle ? Math.sign(weight) : weight,
      count: byPool.get(pool.name)?.length ?? 0,
    };
  });
  return plainCycle ? slots.sort((a, b) => b.pool.weight - a.pool.weight) : slots;
}

/** Numbers that are compared in turn. */
type Score = (slot: Slot) => number[];

/**
 * Smooth weighted round-robin keeps a credit for each pool. After n picks it equals
 * n * weight - total * count, so it can be had from the counts alone, whatever led to them.
 */
function shortfall(slots: Slot[]): Score {
  const { nodes, total } = totalsOf(slots);
  return ({ weight, count }) => [(nodes + 1) * weight - total * count];
}

function surplus(slots: Slot[]): Score {
  const { nodes, total } = totalsOf(slots);
  return ({ weight, count }) => [Math.max(total, 1) * count - nodes * weight];
}

function totalsOf(slots: Slot[]): { nodes: number; total: number } {
  return {
    nodes: slots.reduce((sum, { weight, count }) => sum + (weight > 0 ? count : 0), 0),
    total: slots.reduce((sum, { weight }) => sum + weight, 0),
  };
}

function masterNeed(slots: Slot[]): Score {
  return (slot) => [-slot.count, -inZone(slots, slot), slot.pool.weight];
}

function masterExcess(slots: Slot[]): Score {
  return (slot) => [slot.count + (slot.weight === 0 ? 1 : 0), inZone(slots, slot)];
}

/** A pool with no zone is a failure domain of its own. */
function inZone(slots: Slot[], { pool, count }: Slot): number {
  if (pool.zone === undefined) return count;
  return slots.reduce((sum, other) => sum + (other.pool.zone === pool.zone ? other.count : 0), 0);
}

/** The first of equals wins. */
function highest(slots: Slot[], scoreOf: Score): Slot | undefined {
  let best: { slot: Slot; score: number[] } | undefined;
  for (const slot of slots) {
    const score = scoreOf(slot);
    const lead = score.map((value, place) => value - (best?.score[place] ?? 0)).find((gap) => gap !== 0);
    if (!best || (lead ?? 0) > 0) best = { slot, score };
  }
  return best?.slot;
}
