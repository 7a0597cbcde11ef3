import isNewer from "semver/functions/gt.js";
import { OperationError } from "../model/errors.js";
import { etcdFolderOf } from "../plan/data-place.js";
import { apiServerDefaults } from "../render/api-server.js";
import { masterFiles } from "../render/kubeadm.js";
import { kubeletFiles } from "../render/kubelet.js";
import { BEFORE_UPGRADE, takeBackup } from "./backup.js";
import { ControlPlane } from "./control-plane.js";
import { makeRoom } from "./disruption.js";
import { keepingHandSet } from "./hand-set.js";
import { type Mark, mark } from "./inspect.js";
import {
  clusterVersion,
  holdEndpoint,
  type Job,
  kubeadmPhase,
  type Marks,
  markShared,
  sharedMarks,
  wantedMarks,
} from "./job.js";
import { report } from "./progress.js";
import { growDisk, installPrograms, prepareSystem, supplySite } from "./provision.js";
import { dropNodeOfEarlierMachine } from "./stale-node.js";
import { withJoinToken } from "./token.js";

/** Brings a member in line with the stack file. Each part skips itself when its mark says that it is done. */
export async function maintain(job: Job, justJoined: boolean): Promise<void> {
  const { access, briefing, record, host, state } = job;
  const { spec } = briefing;
  const wanted = wantedMarks(job);
  const due = (name: keyof Marks): boolean =>
    wanted[name] !== undefined && wanted[name] !== state.applied[name];
  const controlPlane = {
    RECONFIGURE: due("control-plane"),
    ETCD: due("etcd"),
    RENEW: record.role === "master" && due("renew"),
  };
  const restartsControlPlane = Object.values(controlPlane).includes(true);

  if (controlPlane.ETCD) refuseToMoveEtcd(job);
  if (!state.applied.data) await mark(host, { data: state.dataId });
  // A download that fails must fail before the node is drained.
  if (due("version")) await installPrograms(host, spec, record.kubernetesVersion, { stageOnly: true });
  try {
    if (due("version") || due("runtime") || due("kubelet") || restartsControlPlane)
      await makeRoom(access, briefing, record);
    if (!justJoined) {
      await supplySite(host, spec);
      await prepareSystem(host, spec);
    }
    if (due("version")) await upgrade(job);
    if (restartsControlPlane) await restartControlPlane(job, controlPlane);
    if (record.role === "master" && spec.oidc) {
      // The API server watches its rules for logins, and takes up new ones as it runs.
      await host.script("files", { FILES: apiServerDefaults(spec, record.kubernetesVersion).files });
    }
  } finally {
    // Also after a failure: keepalived itself keeps the endpoint off a master that is not ready.
    await holdEndpoint(job);
  }
  // A new epoch follows a restore, after which the kubelet's view is ahead of the cluster's.
  const isStale = due("epoch") && !justJoined;
  if (isStale && record.role === "worker") await dropNodeOfEarlierMachine(job);
  if (due("version") || due("kubelet") || due("renew") || state.kubeletExpired || isStale) {
    await restartKubelet(job, { REWRITE: due("kubelet"), RENEW: due("renew") });
  }
  if (due("disk")) await growDisk(host, spec);
  const changed = Object.entries(wanted).filter(([name, value]) => value !== state.applied[name as Mark]);
  await mark(host, Object.fromEntries(changed));
}

function refuseToMoveEtcd({ briefing: { spec }, state: { etcdFolder } }: Job): void {
  const wanted = etcdFolderOf(spec);
  if (!etcdFolder || etcdFolder === wanted) return;
  throw new OperationError(
    `Its etcd keeps the cluster's data in ${etcdFolder}, and would start empty in ${wanted}.\n` +
      "  Only `drover restore` moves the data.",
  );
}

/** A resumed upgrade keeps the backup of its first attempt, as the cluster is half upgraded by now. */
async function backUpOnce(plane: ControlPlane, cluster: string, present: string): Promise<void> {
  if ((await sharedMarks(plane))["upgrading-from"] === present) return;
  await takeBackup(plane.host, { cluster, kubernetesVersion: present }, BEFORE_UPGRADE);
  await markShared(plane, { "upgrading-from": present });
}

async function upgrade({ access, briefing: { spec }, record, host }: Job): Promise<void> {
  const version = record.kubernetesVersion;
  report(record.name, "upgrading", `to ${version}`);
  const plane = await ControlPlane.find(access, { first: record.name });
  const present = await clusterVersion(plane);
  if (isNewer(present, version)) {
    throw new OperationError(
      `The control plane is at ${present} already, and can't go back.\n  Set kubernetesVersion to ${present}.`,
    );
  }
  const FIRST = record.role === "master" && present !== version;
  if (FIRST) await backUpOnce(plane, spec.name, present);
  await installPrograms(host, spec, version, { names: ["kubeadm"] });
  const run = (): Promise<string> =>
    host.script("upgrade", { VERSION: version, FIRST }, spec.timeouts.joinSeconds);
  await (record.role === "master" ? keepingHandSet(plane, run) : run());
  await installPrograms(host, spec, version);
}

async function restartControlPlane(
  job: Job,
  parts: Record<"RECONFIGURE" | "ETCD" | "RENEW", boolean>,
): Promise<void> {
  const { access, briefing, record, host } = job;
  const { spec } = briefing;
  const reconfigures = parts.RECONFIGURE || parts.ETCD;
  report(record.name, reconfigures ? "reconfiguring" : "renewing");
  const FILES = masterFiles(spec, record, record.kubernetesVersion);
  const { readySeconds, joinSeconds } = spec.timeouts;
  await host.script(
    "control-plane",
    { ...parts, FILES, WAIT_SECONDS: readySeconds },
    readySeconds + joinSeconds,
  );
  if (!reconfigures) return;
  // Only a configuration that has worked is stored for later joins and upgrades.
  await holdEndpoint(job);
  const plane = await ControlPlane.find(access, { first: record.name });
  await kubeadmPhase(job, "upload-config", "kubeadm");
  const wanted = wantedMarks(job);
  await markShared(plane, { "control-plane": wanted["control-plane"], etcd: wanted.etcd });
}

async function restartKubelet(job: Job, parts: Record<"REWRITE" | "RENEW", boolean>): Promise<void> {
  const { access, briefing, record, host, state } = job;
  if (parts.REWRITE) report(record.name, "reconfiguring", "the kubelet");
  const FILES = kubeletFiles(briefing.spec, record, state.memoryKiB);
  const run = (BOOTSTRAP?: string) =>
    host.script("kubelet", { ...parts, FILES, BOOTSTRAP }, briefing.spec.timeouts.joinSeconds);
  if (state.kubeletExpired) await withJoinToken(await ControlPlane.find(access), briefing, run);
  else await run();
}
