import { existsSync, statSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import {
  type BackupContents,
  type BackupKey,
  checkBackupKey,
  sealBackup,
} from "../../clients/backup/index.js";
import { fetchBackup } from "../../registration/backup.js";
import { RefusedError, throwIfCancelled } from "../errors.js";
import type { RunOptions } from "../events.js";
import type { StackTarget } from "../source.js";
import { requireKubernetes, withAccess, withCluster } from "./visit.js";

export interface BackupOptions extends RunOptions {
  key: BackupKey;
  /** It must not exist yet. @default `<cluster>-<time>.tar.gz.age` in the working folder */
  file?: string;
  /** Fetches the backup that a master took before the last upgrade, in place of a new one. */
  beforeUpgrade?: boolean;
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
    const time = new Date().toISOString().replace(/[-:]|\.\d+/g, "");
    const file = resolve(options.file ?? `${name}-${time}.tar.gz.age`);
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
