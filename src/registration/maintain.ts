import { RESTART_PARTS } from "../model/parts.js";
import { ControlPlane } from "./control-plane.js";
import { makeRoom } from "./disruption.js";
import { uncordon } from "./drain.js";
import { mark } from "./inspect.js";
import { type Job, wantedMarks } from "./job.js";
import {
  applyPart,
  checkParts,
  holdEndpoint,
  isApplied,
  RolledBack,
  restartControlPlane,
  restartKubelet,
} from "./parts/index.js";
import { dropNodeOfEarlierMachine } from "./stale-node.js";

/** Brings a member in line with the stack file. Each part skips itself when its mark says that it is done. */
export async function maintain(job: Job, justJoined: boolean): Promise<void> {
  const { access, briefing, record, host, state } = job;
  const wanted = wantedMarks(job);
  const due = (name: "renew" | "epoch" | "disk"): boolean =>
    wanted[name] !== undefined && wanted[name] !== state.applied[name];
  const restarts = RESTART_PARTS.filter((part) => !isApplied(job, part));

  if (!state.applied.data) await mark(host, { data: state.dataId });
  await checkParts(job, restarts);
  if (!justJoined) {
    await applyPart.time(job);
    await applyPart.mirrors(job);
  }
  try {
    if (restarts.length > 0) await makeRoom(access, briefing, record);
    for (const part of ["runtime", "version", "kubelet"] as const) {
      if (!isApplied(job, part)) await applyPart[part](job);
    }
    const controlPlane = (["controlPlane", "etcd", "certificates"] as const).filter(
      (part) => !isApplied(job, part),
    );
    await restartControlPlane(job, controlPlane);
  } catch (error) {
    // keepalived itself keeps the endpoint off a master that is not ready.
    await holdEndpoint(job);
    if (error instanceof RolledBack) await uncordon(await ControlPlane.find(access), record.name);
    throw error;
  }
  if (briefing.spec.oidc) await applyPart.logins(job);
  await applyPart.endpoint(job);
  // A new epoch follows a restore, after which the kubelet's view is ahead of the cluster's.
  const isStale = due("epoch") && !justJoined;
  if (isStale && record.role === "worker") await dropNodeOfEarlierMachine(job);
  if (due("renew")) await applyPart.kubeletCertificates(job);
  else if (isStale || job.state.kubeletExpired) await restartKubelet(job);
  if (due("disk")) await applyPart.disk(job);
  if (due("epoch")) await mark(host, { epoch: wanted.epoch });
}
