import { OperationError } from "../model/errors.js";
import { FORMAT } from "../model/roster.js";
import type { Access } from "./access.js";
import { ControlPlane } from "./control-plane.js";
import type { Host } from "./host.js";
import { clusterVersion } from "./job.js";

/** Only root can read it, and the master holds the same keys and data anyway. */
export const BEFORE_UPGRADE = "/var/lib/drover/backups/before-upgrade.tar.gz";

const SECONDS = 900;

export async function takeBackup(plane: ControlPlane, cluster: string, TARGET: string): Promise<void> {
  const kubernetesVersion = await clusterVersion(plane);
  const MANIFEST = JSON.stringify({ format: FORMAT, cluster, kubernetesVersion, createdAt: new Date() });
  await plane.host.script("backup", { TARGET, MANIFEST }, SECONDS);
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
  const copy = (host: Host, path: string) =>
    host.run("fetching the backup", ["cat", path], { seconds: SECONDS, outputFile });
  if (beforeUpgrade) {
    await copy(await holderOfLatest(access), BEFORE_UPGRADE);
    return;
  }
  const plane = await ControlPlane.find(access, { seconds: 20 });
  const path = `/var/lib/drover/backups/outgoing-${Date.now()}.tar.gz`;
  try {
    await takeBackup(plane, cluster, path);
    await copy(plane.host, path);
  } finally {
    await plane.host.attempt(["rm", "-f", path], { seconds: 30 });
  }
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
