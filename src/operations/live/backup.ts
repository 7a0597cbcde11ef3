import { existsSync, statSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import {
  type BackupContents,
  type BackupKey,
  checkBackupKey,
  sealBackup,
} from "../../clients/backup/index.js";
import { messageOf } from "../../model/errors.js";
import { fetchBackup, salvageBackup } from "../../registration/backup.js";
import { RefusedError, throwIfCancelled } from "../errors.js";
import type { RunOptions } from "../events.js";
import type { Session } from "../session.js";
import type { StackTarget } from "../source.js";
import type { ClusterState } from "../state.js";
import { requireKubernetes, withAccess, withCluster } from "./cluster-access.js";

export interface BackupOptions extends RunOptions {
  key: BackupKey;
  /** It must not exist yet. @default `<cluster>-<time>.tar.gz.age` in the working folder */
  file?: string;
  /** Fetches the backup that a master took before the last upgrade, in place of a new one. */
  beforeUpgrade?: boolean;
}

function timedName(stem: string): string {
  return `${stem}-${new Date().toISOString().replace(/[-:]|\.\d+/g, "")}.tar.gz.age`;
}

/** Writes an encrypted archive of an etcd snapshot and the PKI. The file appears only once it has been read back. */
export function backup(
  target: StackTarget,
  options: BackupOptions,
): Promise<BackupContents & { file: string }> {
  const { key, beforeUpgrade, signal } = options;
  return withCluster(target, options, async (cluster, session) => {
    requireKubernetes(cluster);
    await checkBackupKey(key);
    const { name } = cluster.roster.cluster.fixed;
    const file = resolve(options.file ?? timedName(name));
    if (existsSync(file) || !statSync(dirname(file), { throwIfNoEntry: false })?.isDirectory()) {
      throw new RefusedError(
        `${file} exists already, or its folder does not`,
        "Give a new name in a folder that exists.",
      );
    }

    const outputFile = join(session.scratch, "backup.tar.gz");
    session.announce(beforeUpgrade ? "Fetching the backup from before the upgrade" : "Taking a snapshot");
    await withAccess(cluster, (access) => fetchBackup(access, { cluster: name, outputFile, beforeUpgrade }));
    throwIfCancelled(signal);
    session.announce("Encrypting and verifying");
    return { file, ...(await sealBackup(outputFile, file, key)) };
  });
}

/** The way back from a restore: what the cluster holds now, in the working folder. Returns the file, if any etcd answers. */
export async function backUpBeforeRestore(
  session: Session,
  cluster: ClusterState,
  key: BackupKey,
): Promise<string | undefined> {
  const { name } = cluster.roster.cluster.fixed;
  const file = resolve(timedName(`${name}-before-restore`));
  const outputFile = join(session.scratch, "before-restore.tar.gz");
  session.announce("Backing up what the cluster holds now");
  try {
    if (!(await withAccess(cluster, (access) => salvageBackup(access, { cluster: name, outputFile })))) {
      session.warn(
        "No etcd with the cluster's data answers, so there is no backup from before this restore.",
      );
      return undefined;
    }
    await sealBackup(outputFile, file, key);
  } catch (error) {
    throw new RefusedError(
      `the cluster could not be backed up before the restore: ${messageOf(error)}`,
      "Nothing was changed. Mend that, or power the masters off to restore with no way back.",
    );
  }
  session.announce(`To take this restore back, restore ${file}`);
  return file;
}
