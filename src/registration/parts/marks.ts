/** Reads a node's marks, also those of the release of format 1. */

import { section } from "../../model/json.js";
import { RESTART_PARTS, type RestartPart } from "../../model/parts.js";
import { clusterConfiguration } from "../../render/kubeadm.js";
import { mirrorFiles } from "../../render/mirrors.js";
import { controlPlaneMark, type Job, wantedMarks } from "../job.js";
import { isChoreDue } from "./chores.js";

/** Whether the node's marks say that this part is as the briefing wants it. A part that the node lacks is. */
export function isApplied(job: Job, part: RestartPart): boolean {
  const { applied, onTrial } = job.state;
  const wanted = wantedMarks(job);
  const isWorker = job.record.role === "worker";
  switch (part) {
    case "version":
    case "kubelet":
      return applied[part] === wanted[part];
    case "patch":
    case "reboot":
      return !isChoreDue(job, part);
    case "runtime":
      return applied.runtime === wanted.runtime && !mirrorsNeedRestart(job);
    case "controlPlane":
      return isWorker || applied["control-plane"] === wanted["control-plane"] || hasUnsortedMark(job);
    case "etcd":
      return isWorker || applied.etcd === wanted.etcd;
    case "certificates":
      // A renewal that was cut off has taken away no other mark, and must be finished even if it is no longer asked for.
      if (onTrial.includes("control-plane") && applied["control-plane"] && applied.etcd) return false;
      return isWorker || !wanted.renew || applied.renew === wanted.renew;
  }
}

export function dueParts(job: Job): RestartPart[] {
  return RESTART_PARTS.filter((part) => !isApplied(job, part));
}

/** The due parts that something has begun to change, and so has unmarked, or without which the mirrors have no effect. */
export function unfinishedParts(job: Job): RestartPart[] {
  const { applied, onTrial } = job.state;
  const isUnfinished: Record<RestartPart, boolean> = {
    version: !applied.version,
    runtime: !applied.runtime || mirrorsNeedRestart(job),
    kubelet: !applied.kubelet,
    controlPlane: !applied["control-plane"],
    etcd: !applied.etcd,
    certificates: onTrial.includes("control-plane"),
    patch: false,
    reboot: false,
  };
  return dueParts(job).filter((part) => isUnfinished[part]);
}

/** A node of an older release may run a containerd that looks for no mirrors. Then they take the `runtime` part too. */
export function mirrorsNeedRestart({ briefing, state }: Job): boolean {
  return mirrorFiles(briefing.spec).length > 0 && !state.readsMirrors;
}

/** An older mark holds the API server's names in the order that the stack file had then. */
function hasUnsortedMark({ briefing: { spec }, record, state }: Job): boolean {
  const version = record.kubernetesVersion;
  const wanted = section(clusterConfiguration(spec, version), "apiServer").certSANs as string[];
  const asWritten = (section(spec.kubeadm, "apiServer").certSANs as string[] | undefined) ?? [
    "127.0.0.1",
    ...(spec.endpointName ? [spec.endpointName] : []),
    ...spec.certSANs,
  ];
  const sorted = (names: string[]): string => [...new Set(names)].sort().join();
  return [asWritten, state.certSANs ?? []]
    .filter((names) => sorted(names) === sorted(wanted))
    .some((names) => controlPlaneMark(spec, version, names) === state.applied["control-plane"]);
}
