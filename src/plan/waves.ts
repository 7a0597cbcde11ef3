/** Puts a run's nodes in order. Every node gets a wave, work or not, as a `--replace` shows in no plan and must take its turn too. */
import type { NodeWork } from "../model/work.js";
import type { NodePlan, Run } from "./node-work.js";

/** Masters one at a time, then new workers all at once, then the other workers, and last the nodes that leave. */
export function inWaves(run: Run, staying: NodePlan[], leaving: NodePlan[]): NodeWork[] {
  const size = run.spec.maxUnavailable;
  const workers = withRole(staying, "worker");
  const waves = [
    ...masterWaves(run, withRole(staying, "master")),
    workers.filter(({ work }) => !work.takesTurn),
    ...chunksOf(
      ranked(
        workers.filter(({ work }) => work.takesTurn),
        (work) => workerRank(run, work),
      ),
      size,
    ),
    ...chunksOf(withRole(leaving, "master"), 1),
    ...chunksOf(withRole(leaving, "worker"), size),
  ];
  return waves.flatMap((plans, wave) => plans.map(({ work }) => ({ ...work, wave })));
}

/** Oldest first. In a restore all the old masters must be gone before the first new one starts etcd, so they share a wave. */
function masterWaves(run: Run, masters: NodePlan[]): NodePlan[][] {
  const byAge = masters.toSorted((a, b) => a.record.serial - b.record.serial);
  if (run.restore) return [byAge];
  return chunksOf(run.history.settled ? ranked(byAge, (work) => masterRank(run, work)) : byAge, 1);
}

/** It is not in the cluster, or may not be. */
function isOut({ history }: Run, { node, checksAddress, begun }: NodeWork): boolean {
  return checksAddress || begun?.leaving === true || history.nodes.get(node)?.stage !== "member";
}

/**
 * etcd can't bear a restart while a member is missing or dead. So masters that are out come first, and then those that are
 * replaced, as a dead master is a common reason for that request.
 */
function masterRank(run: Run, work: NodeWork): number {
  if (isOut(run, work)) return 0;
  if (work.vm === "replace") return 1;
  return work.begun ? 2 : 3;
}

/**
 * First come those that a failed run may have left down, so that no more are down at once. Then those that are drained, so
 * that they share their waves with each other.
 */
function workerRank(run: Run, work: NodeWork): number {
  if (work.begun || isOut(run, work)) return 0;
  return work.before || work.vm !== "keep" ? 1 : 2;
}

function withRole(plans: NodePlan[], role: string): NodePlan[] {
  return plans.filter(({ record }) => record.role === role);
}

function ranked(plans: NodePlan[], rankOf: (work: NodeWork) => number): NodePlan[] {
  return plans.toSorted((a, b) => rankOf(a.work) - rankOf(b.work));
}

function chunksOf<Item>(items: Item[], size: number): Item[][] {
  return Array.from({ length: Math.ceil(items.length / size) }, (_, at) =>
    items.slice(at * size, (at + 1) * size),
  );
}
