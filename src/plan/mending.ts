/** Why a node that keeps its VM needs work after a run that failed, whatever the file says now. */
import { type History, SERVING } from "../model/history.js";
import { mastersOf } from "../model/lookup.js";
import type { Part } from "../model/parts.js";
import type { NodeRecord } from "../model/roster.js";
import type { Begun } from "../model/work.js";
import { type Cause, causesOf, partsCause, recordCauses } from "./changes.js";

/** The edits that an earlier run had begun to apply, and that have been taken back since. */
export function undoneCauses(begun: Begun | undefined, next: NodeRecord, edited: Cause[]): Cause[] {
  if (!begun?.record) return [];
  // The VM itself says what size it has.
  const { cpus, memoryMiB, diskGiB } = next;
  const told = new Set(edited.map(({ key }) => key));
  return recordCauses({ ...begun.record, cpus, memoryMiB, diskGiB }, next).filter(
    ({ key }) => !told.has(key),
  );
}

export function mendingReason(begun: Begun | undefined): string {
  if (begun?.leaving) return "an earlier run had begun to take it out of the cluster, and that is taken back";
  if (begun?.mayBeDropped)
    return "if it was down, an earlier run has taken it out of etcd, and it joins again";
  return "an earlier run stopped at it";
}

/** Whether it would take one of these parts to bring a node from what `other` has, or was being given, to `wanted`. */
function differsIn(parts: Part[], history: History, other: NodeRecord, wanted: NodeRecord): boolean {
  return [other, history.nodes.get(other.name)?.begun?.record ?? other]
    .flatMap((each) => recordCauses(each, wanted))
    .some((cause) => cause.parts?.some((part) => parts.includes(part)));
}

/** A master joins with the configuration that the cluster has on record, and then restarts to take the file's. */
export function rejoinCauses(history: History, begun: Begun | undefined, next: NodeRecord): Cause[] {
  if (!(begun?.leaving || begun?.mayHaveLeft) || next.role !== "master") return [];
  const others = mastersOf(history.roster?.nodes ?? []).filter(({ name }) => name !== next.name);
  return causesOf("restart", {
    "if it has to join again, it gets the other masters' settings first": others.some((other) =>
      differsIn(["controlPlane"], history, other, next),
    ),
  });
}

/**
 * The first master to take an edit writes it into what all masters share: kube-proxy, CoreDNS and kubeadm's stored
 * configuration. If that master now leaves, a master that stays must write the file's settings there.
 */
export function leaverCauses(history: History, leaving: NodeRecord[], staying: NodeRecord): Cause[] {
  if (staying.role !== "master") return [];
  const mayHaveWritten = (leaver: NodeRecord): boolean =>
    (history.nodes.get(leaver.name) ?? SERVING).stage === "trusted" ||
    differsIn(["builtins", "controlPlane", "version"], history, leaver, staying);
  return mastersOf(leaving)
    .filter(mayHaveWritten)
    .flatMap(({ name }) => partsCause(`${name} may have changed the masters' shared settings`, ["builtins"]));
}
