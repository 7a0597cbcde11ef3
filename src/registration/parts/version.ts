import isNewer from "semver/functions/gt.js";
import { OperationError } from "../../model/errors.js";
import { BEFORE_UPGRADE, takeBackup } from "../backup.js";
import { ControlPlane } from "../control-plane.js";
import { keepingHandSet } from "../hand-set.js";
import { inspect, mark, unmark } from "../inspect.js";
import { clusterVersion, type Job, markShared, sharedMarks } from "../job.js";
import { runKubeadmScript } from "../kubeadm.js";
import { report } from "../progress.js";
import { restartSeconds } from "./control-plane.js";
import { applyKubelet, restartKubelet, STEADY_SECONDS } from "./kubelet.js";
import { isApplied } from "./marks.js";
import { installPrograms } from "./programs.js";
import { BACK, RolledBack, runTrial, thenInspect } from "./trial.js";

export function refuseToDowngrade({ record, state }: Job, present = state.controlPlaneVersion): void {
  if (record.role !== "master" || !present || !isNewer(present, record.kubernetesVersion)) return;
  throw new OperationError(
    `The control plane is at ${present} already, and can't go back.\n  Set kubernetesVersion to ${present}.`,
  );
}

/**
 * Brings the node to its record's version. That may be the one it had before, unless it is a master whose
 * control plane has moved on. New kubelet settings come along, since the old ones may not suit the new kubelet.
 */
export async function applyVersion(job: Job): Promise<void> {
  const { briefing, record, host } = job;
  const version = record.kubernetesVersion;
  refuseToDowngrade(job);
  report(record.name, "upgrading", `to ${version}`);
  await undoTrials(job);
  const { applied } = job.state;
  const before = applied.version ?? applied["version-before"];
  const goesBack = before !== undefined && !isNewer(version, before);
  await mark(host, { "version-before": before });
  await unmark(host, "version");

  if (!goesBack) await runKubeadm(job);
  await installPrograms(host, briefing.spec, version);
  try {
    await (isApplied(job, "kubelet") ? restartKubelet(job, { STEADY_SECONDS }) : applyKubelet(job));
  } catch (error) {
    if (!(error instanceof OperationError)) throw error;
    if (record.role === "worker" && before && !goesBack) await rollBack(job, before, error);
    throw error;
  }
  await markVersion(job, version);
}

/** kubeadm upgrades only a healthy node, and last good files of the old version must not outlive it. */
async function undoTrials(job: Job): Promise<void> {
  const { briefing, host, state } = job;
  if (state.onTrial.length === 0) return;
  const variables = { UNDO: true, STEADY_SECONDS, WAIT_SECONDS: briefing.spec.timeouts.readySeconds };
  for (const trial of ["runtime", "kubelet", "control-plane"] as const) {
    if (state.onTrial.includes(trial)) await runTrial(host, trial, variables, restartSeconds(job));
  }
  job.state = await inspect(host);
}

async function runKubeadm(job: Job): Promise<void> {
  const { access, briefing, record, host } = job;
  const { spec } = briefing;
  const version = record.kubernetesVersion;
  const plane = await ControlPlane.find(access, { first: record.name });
  const present = await clusterVersion(plane);
  // kubeadm would bring a master to the cluster's version, and so past the one that is asked for.
  refuseToDowngrade(job, present);
  const FIRST = record.role === "master" && present !== version;
  if (FIRST) await backUpOnce(plane, spec.name, present);
  await installPrograms(host, spec, version, { names: ["kubeadm"] });
  const variables = { NAME: record.name, VERSION: version, FIRST };
  const run = (): Promise<string[]> => runKubeadmScript(host, spec, "upgrade", variables);
  await (record.role === "master" ? keepingHandSet(plane, run) : run());
}

/** A resumed upgrade keeps the backup of its first attempt, as the cluster is half upgraded by now. */
async function backUpOnce(plane: ControlPlane, cluster: string, present: string): Promise<void> {
  if ((await sharedMarks(plane))["upgrading-from"] === present) return;
  await takeBackup(plane.host, { cluster, kubernetesVersion: present }, BEFORE_UPGRADE);
  await markShared(plane, { "upgrading-from": present });
}

/** Gives a worker whose new kubelet does not start its former programs back. */
async function rollBack(job: Job, before: string, cause: OperationError): Promise<never> {
  try {
    await installPrograms(job.host, job.briefing.spec, before);
    job.state = await inspect(job.host);
    await undoTrials(job);
    await restartKubelet(job, { STEADY_SECONDS });
  } catch (error) {
    if (!(error instanceof OperationError)) throw error;
    throw new OperationError(`${cause.message}\n  Going back to ${before} failed too: ${error.message}`);
  }
  await markVersion(job, before);
  throw new RolledBack(`${cause.message}\n  It runs ${before} again. ${BACK}`);
}

function markVersion(job: Job, version: string): Promise<void> {
  return thenInspect(job, async () => {
    await mark(job.host, { version });
    await unmark(job.host, "version-before");
  });
}
