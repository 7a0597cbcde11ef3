import { createReadStream, rmSync } from "node:fs";
import type { BackupManifest } from "../clients/backup/archive.js";
import { BACKUP_FORMAT } from "../model/backup.js";
import { OperationError } from "../model/errors.js";
import type { Access } from "./access.js";
import { ControlPlane } from "./control-plane.js";
import { etcdAnswers } from "./etcd.js";
import type { Host } from "./host.js";
import { type HostState, inspect, whyForeign } from "./inspect.js";
import { clusterVersion } from "./job.js";

/** Only root can read it, and the master holds the same keys and data anyway. */
export const BEFORE_UPGRADE = "/var/lib/drover/backups/before-upgrade.tar.gz";

const SECONDS = 900;

type Subject = Pick<BackupManifest, "cluster" | "kubernetesVersion">;

export async function takeBackup(host: Host, subject: Subject, TARGET: string): Promise<void> {
  const MANIFEST = JSON.stringify({ format: BACKUP_FORMAT, ...subject, createdAt: new Date() });
  await host.script("backup", { TARGET, MANIFEST }, SECONDS);
}

async function copy(host: Host, path: string, outputFile: string): Promise<void> {
  await host.run("fetching the backup", ["cat", path], { seconds: SECONDS, outputFile });
}

async function takeAndCopy(host: Host, subject: Subject, outputFile: string): Promise<void> {
  const path = `/var/lib/drover/backups/outgoing-${Date.now()}.tar.gz`;
  try {
    await takeBackup(host, subject, path);
    await copy(host, path, outputFile);
  } finally {
    await host.attempt(["rm", "-f", path], { seconds: 30 });
  }
}

export interface BackupRequest {
  cluster: string;
  /** Gets a plain tar.gz, with every key of the cluster in it. */
  outputFile: string;
  /** Fetch the one that a master took before the latest upgrade. It needs no API. */
  beforeUpgrade?: boolean;
}

export async function fetchBackup(
  access: Access,
  { cluster, outputFile, beforeUpgrade }: BackupRequest,
): Promise<void> {
  if (beforeUpgrade) return copy(await holderOfLatest(access), BEFORE_UPGRADE, outputFile);
  const plane = await ControlPlane.find(access, { seconds: 20 });
  await takeAndCopy(plane.host, { cluster, kubernetesVersion: await clusterVersion(plane) }, outputFile);
}

/** Takes a backup from any etcd that still has the cluster's data, with or without an API. Returns whether one had. */
export async function salvageBackup(
  access: Access,
  { cluster, outputFile }: BackupRequest,
): Promise<boolean> {
  const { inspectArchive } = await import("../clients/backup/archive.js");
  const { contact } = access;
  const candidates: { host: Host; state: HostState }[] = [];
  for (const master of contact.masters) {
    const host = await access.connectIfUp(master);
    if (!host) continue;
    const state = await inspect(host);
    if (state.applied.joined && !whyForeign(state, contact) && (await etcdAnswers(host)))
      candidates.push({ host, state });
  }
  // One whose API is ready belongs to a quorum, so it has the latest changes.
  for (const { host, state } of candidates.sort(
    (a, b) => Number(b.state.apiReady) - Number(a.state.apiReady),
  )) {
    await takeAndCopy(host, { cluster, kubernetesVersion: state.applied.version ?? "" }, outputFile);
    const { dataId } = await inspectArchive(createReadStream(outputFile), outputFile);
    if (!whyForeign({ ...state, dataId }, contact)) return true;
    rmSync(outputFile);
  }
  return false;
}

async function holderOfLatest(access: Access): Promise<Host> {
  let latest: { host: Host; time: number } | undefined;
  for (const master of access.contact.masters) {
    const host = await access.connectIfUp(master);
    const time = Number((await host?.attempt(["stat", "-c", "%Y", BEFORE_UPGRADE], { seconds: 30 }))?.stdout);
    if (host && time > (latest?.time ?? 0)) latest = { host, time };
  }
  if (latest) return latest.host;
  throw new OperationError(
    "No master that answers holds a backup from before an upgrade.\n  Take a new one with `drover backup`.",
  );
}
