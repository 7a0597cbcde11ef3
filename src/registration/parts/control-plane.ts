import { OperationError } from "../../model/errors.js";
import { etcdFolderOf } from "../../plan/data-place.js";
import { KUBEADM_CONFIG, masterFiles } from "../../render/kubeadm.js";
import { ControlPlane } from "../control-plane.js";
import { inspect, mark } from "../inspect.js";
import { type Job, storeConfiguration, wantedMarks } from "../job.js";
import { report } from "../progress.js";
import { holdEndpoint } from "./endpoint.js";
import { runTrial, thenInspect } from "./trial.js";

export type ControlPlanePart = "controlPlane" | "etcd" | "certificates";

/** Long enough for each of the four components to come, and to come again with the last good settings. */
export function restartSeconds({ briefing: { spec } }: Job): number {
  return 8 * spec.timeouts.readySeconds + spec.timeouts.joinSeconds;
}

export function refuseToMoveEtcd({ briefing: { spec }, state: { etcdFolder } }: Job): void {
  const wanted = etcdFolderOf(spec);
  if (!etcdFolder || etcdFolder === wanted) return;
  throw new OperationError(
    `Its etcd keeps the cluster's data in ${etcdFolder}, and would start empty in ${wanted}.\n` +
      "  Only `drover restore` moves the data.",
  );
}

/** Applies these parts on a master in one restart. It needs the API only once that is healthy again. */
export async function restartControlPlane(job: Job, parts: ControlPlanePart[]): Promise<void> {
  const { briefing, record, host } = job;
  const { spec } = briefing;
  if (record.role !== "master" || parts.length === 0) return;
  const RECONFIGURE = parts.includes("controlPlane");
  const ETCD = parts.includes("etcd");
  const RENEW = parts.includes("certificates");
  if (ETCD) refuseToMoveEtcd(job);
  report(record.name, RECONFIGURE || ETCD ? "reconfiguring" : "renewing");
  const FILES = masterFiles(spec, record, record.kubernetesVersion).filter(
    ({ path }) => RECONFIGURE || (ETCD && path === KUBEADM_CONFIG),
  );
  const variables = { RECONFIGURE, ETCD, RENEW, FILES, WAIT_SECONDS: spec.timeouts.readySeconds };
  await thenInspect(job, async () => {
    await runTrial(host, "control-plane", variables, restartSeconds(job));
    // Only a configuration that has worked is stored.
    if (RECONFIGURE || ETCD) {
      await holdEndpoint(job);
      const plane = await ControlPlane.find(job.access, { first: record.name });
      await storeConfiguration(plane, job, KUBEADM_CONFIG);
    }
    // The marks come last, so that a run which is cut off before them stores the configuration the next time.
    const wanted = wantedMarks(job);
    await mark(host, {
      ...(RECONFIGURE && { "control-plane": wanted["control-plane"] }),
      ...(ETCD && { etcd: wanted.etcd }),
      ...(RENEW && { renew: wanted.renew }),
    });
  });
}

/** Masters with expired certificates have no quorum to keep, and none is healthy until a majority is renewed. */
export async function renewExpiredMasters(job: Job, isRequested: boolean): Promise<void> {
  const { access, briefing, record } = job;
  if (!isRequested)
    throw new OperationError("Its Kubernetes certificates have expired.\n  Run `drover renew`.");
  const variables = { RECONFIGURE: false, ETCD: false, RENEW: true, FILES: [], WAIT_SECONDS: 0 };
  for (const master of access.contact.masters) {
    const host = await access.connectIfUp(master);
    if (!host || !(await inspect(host)).controlPlaneExpired) continue;
    report(master.name, "renewing", "expired certificates");
    await runTrial(host, "control-plane", variables, briefing.spec.timeouts.joinSeconds);
    await mark(host, { renew: wantedMarks(job).renew });
  }
  await ControlPlane.find(access, { first: record.name, seconds: briefing.spec.timeouts.readySeconds });
  job.state = await inspect(job.host);
}
