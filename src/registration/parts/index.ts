/**
 * The effects on a node, one function for each part. They decide nothing: each applies its part when it is called, and
 * can be run again after a failure at any point. One that restarts something brings `job.state` up to date.
 */
import type { Part } from "../../model/parts.js";
import type { Chore } from "../../model/spec.js";
import type { Job } from "../job.js";
import { applyBackups } from "./backups.js";
import type { ControlPlanePart } from "./control-plane.js";
import { applyEndpoint } from "./endpoint.js";
import { applyKubelet, renewKubeletCertificates } from "./kubelet.js";
import { applyDisk, applyFirewall, applyLogins, applyMirrors, applyTime } from "./live.js";
import { applyRuntime } from "./runtime.js";
import { applyServing } from "./serving.js";
import { thenInspect } from "./trial.js";
import { applyVersion } from "./version.js";

export { checkParts } from "./check.js";
export { installUpdates, reboot } from "./chores.js";
export { type ControlPlanePart, renewExpiredMasters, restartControlPlane } from "./control-plane.js";
export { holdEndpoint } from "./endpoint.js";
export { restartKubelet } from "./kubelet.js";
export { applyLabels, applyTaints } from "./labels.js";
export { isApplied, mirrorsNeedRestart } from "./marks.js";
export { checkProgramsExist } from "./programs.js";
export { RolledBack } from "./trial.js";

export type NodePart = Exclude<
  Part,
  | "trust"
  | "membership"
  | "restored"
  | "reregistration"
  | "builtins"
  | "labels"
  | "taints"
  | "addresses"
  | Chore
  | ControlPlanePart
>;

export const applyPart: Record<NodePart, (job: Job) => Promise<void>> = {
  version: applyVersion,
  runtime: (job) =>
    thenInspect(job, () => applyRuntime(job.host, job.briefing.spec, job.record.kubernetesVersion)),
  kubelet: applyKubelet,
  time: ({ host, briefing }) => applyTime(host, briefing.spec),
  mirrors: ({ host, briefing }) => applyMirrors(host, briefing.spec),
  firewall: ({ host, briefing }) => applyFirewall(host, briefing.spec),
  serving: applyServing,
  disk: applyDisk,
  endpoint: applyEndpoint,
  logins: applyLogins,
  backups: applyBackups,
  kubeletCertificates: renewKubeletCertificates,
};
