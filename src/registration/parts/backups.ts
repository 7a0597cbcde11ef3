/** Sets up a master's scheduled backups, and asks it what the store holds. */
import { readFileSync } from "node:fs";
import { backupsAmong, type StoredBackup, seriesOf } from "../../model/backup.js";
import { OperationError } from "../../model/errors.js";
import { mastersOf } from "../../model/lookup.js";
import { ENV } from "../../model/steps.js";
import { BACKUP_AGENT as AGENT, backupFiles } from "../../render/backups.js";
import type { NodeFile } from "../../render/files.js";
import { workOf } from "../briefing.js";
import { type Host, scriptText } from "../host.js";
import type { Job } from "../job.js";
import { report } from "../progress.js";

function programFiles(): NodeFile[] {
  const python = ["main.py", "stores.py", "etcd.py"].map((name) => ({
    path: `${AGENT}/${name}`,
    content: readFileSync(new URL(`../guest/backups/${name}`, import.meta.url), "utf8"),
  }));
  const shell = ["backup", "may-serve"].map((name) => ({
    path: `${AGENT}/${name}.sh`,
    content: scriptText(name, {}),
  }));
  return [...python, ...shell];
}

/** An edit is proven at once: the oldest master takes a backup, and each other one reads the store. */
export async function applyBackups({ host, briefing, record }: Job): Promise<void> {
  const { name, backups, timeouts } = briefing.spec;
  const series = seriesOf(process.env[ENV.run] ?? "");
  const FILES = backups ? [...programFiles(), ...backupFiles(name, series, backups)] : [];
  await host.script("backups", { AGENT, FILES }, timeouts.joinSeconds);
  if (!backups) return;
  const isOldest = mastersOf(briefing.roster.nodes)[0]?.name === record.name;
  try {
    await host.script(
      "backup-agent",
      { AGENT, COMMAND: isOldest ? "take-now" : "list" },
      timeouts.joinSeconds,
    );
  } catch (error) {
    if (!(error instanceof OperationError)) throw error;
    const message = `${error.message}\n  Check backups in the stack file, and the store.`;
    // A store that is down must not hold up a repair or a restore.
    if (!workOf(briefing, record.name).joins) throw new OperationError(message);
    report(record.name, "warning", message);
  }
}

/** `series` is the stack's own, and `failure` says why that master's last try failed. */
export async function listThrough(
  host: Host,
  cluster: string,
): Promise<{ backups: StoredBackup[]; series: string; failure?: string }> {
  const { names, series, failure } = JSON.parse(
    await host.script("backup-agent", { AGENT, COMMAND: "list" }),
  );
  return { backups: backupsAmong(names, cluster), series, ...(failure && { failure }) };
}
