import type { JsonObject } from "../../model/spec.js";
import { kubeadmConfig } from "../../render/kubeadm.js";
import { kubeletFiles } from "../../render/kubelet.js";
import { ControlPlane } from "../control-plane.js";
import type { Variables } from "../host.js";
import { mark, unmark } from "../inspect.js";
import { type Job, wantedMarks } from "../job.js";
import { report } from "../progress.js";
import { withJoinToken } from "../token.js";
import { runTrial, thenInspect } from "./trial.js";

/** How long a kubelet with new settings or of a new version must stay up to count as back. */
export const STEADY_SECONDS = 3;

/** kubeadm's configuration less the control plane's settings, which may hold secrets that a worker has no use for. */
export function workerConfig({ briefing: { spec }, record }: Job): string {
  const kept = Object.entries(spec.kubeadm).filter(([key]) => ["featureGates", "proxy", "dns"].includes(key));
  // kubeadm would take a worker's CA, which has no key, for a broken external one.
  const kubeadm: JsonObject = { ...Object.fromEntries(kept), certificatesDir: "/etc/drover/no-certificates" };
  return kubeadmConfig({ ...spec, kubeadm, kubeProxy: {} }, record, record.kubernetesVersion);
}

/** Gives the kubelet its settings. It works with the API down. */
export async function applyKubelet(job: Job): Promise<void> {
  const { briefing, record, state } = job;
  report(record.name, "reconfiguring", "the kubelet");
  await restartKubelet(job, {
    FILES: kubeletFiles(briefing.spec, record, state.memoryKiB),
    MARK: wantedMarks(job).kubelet,
    KUBEADM_CONFIG: workerConfig(job),
    STEADY_SECONDS,
  });
}

export async function renewKubeletCertificates(job: Job): Promise<void> {
  const { host, record } = job;
  const { renew } = wantedMarks(job);
  await unmark(host, "kubelet-renew");
  await restartKubelet(job, { RENEW: true });
  // On a master, the mark `renew` stands for the control plane's certificates.
  await mark(host, { "kubelet-renew": renew, ...(record.role === "worker" && { renew }) });
}

/** Its pods run on. A kubelet whose client certificate has expired can't start, so it gets a new one first. */
export function restartKubelet(job: Job, changes: Variables = {}): Promise<void> {
  const { access, briefing, record, host, state } = job;
  const run = async (BOOTSTRAP?: string): Promise<string> => {
    const variables = { MARK: "", RENEW: false, STEADY_SECONDS: 0, ...changes, BOOTSTRAP };
    const base = await runTrial(host, "kubelet", variables, briefing.spec.timeouts.joinSeconds + 180);
    if (base.trim() === "defaults") {
      report(
        record.name,
        "warning",
        "the API is down, so edits of the ConfigMap kubelet-config are left out",
      );
    }
    return base;
  };
  return thenInspect(job, async () =>
    state.kubeletExpired ? withJoinToken(await ControlPlane.find(access), briefing, run) : run(),
  );
}
