/** What a master needs to write backups by itself. */
import { BACKUP_FORMAT } from "../model/backup.js";
import type { Backups } from "../model/spec.js";
import type { NodeFile } from "./files.js";

/** The program and its settings. Only root can read them. */
export const BACKUP_AGENT = "/etc/drover/backups";

const PLAIN_HTTP = ["disableSSL", "disable_https"];
const PATH_STYLE = ["s3ForcePathStyle", "use_path_style"];

/** Each means what it does in the URL of Pulumi's state backend. */
export const S3_PARAMETERS = ["region", "endpoint", ...PLAIN_HTTP, ...PATH_STYLE];
export const DEFAULT_REGION = "us-east-1";

export function isFolder(to: string): boolean {
  return to.startsWith("/");
}

function bucketOf(to: string): { url: string; region: string; prefix: string } {
  const { hostname: bucket, pathname, searchParams } = new URL(to);
  const flag = (names: string[]): boolean =>
    names.some((name) => /^(1|t|true)$/i.test(searchParams.get(name) ?? ""));
  const region = searchParams.get("region") || DEFAULT_REGION;
  const server = searchParams.get("endpoint") || `s3.${region}.amazonaws.com`;
  const { protocol, host } = new URL(
    server.includes("://") ? server : `${flag(PLAIN_HTTP) ? "http" : "https"}://${server}`,
  );
  // No certificate covers a bucket with a dot, or an address with a bucket before it.
  const isInPath = flag(PATH_STYLE) || bucket.includes(".") || /^[\d.:]+$/.test(host);
  const folder = decodeURIComponent(pathname).replace(/^\/+|\/$/g, "");
  return {
    url: isInPath ? `${protocol}//${host}/${bucket}/` : `${protocol}//${bucket}.${host}/`,
    region,
    prefix: folder && `${folder}/`,
  };
}

/** In seconds. The masters look at the store every `tick`. etcd's leader takes the backup, and after `grace` any other does. */
function timesOf({ every }: Backups): { tick: number; grace: number } {
  return { tick: Math.min(Math.floor(every / 4), 300), grace: Math.min(Math.floor(every / 2), 900) };
}

/** The age in seconds at which the newest backup shows that a period was missed. */
export function overdueAfter(backups: Backups): number {
  const { tick, grace } = timesOf(backups);
  return backups.every + grace + 2 * tick;
}

export function backupFiles(cluster: string, series: string, backups: Backups): NodeFile[] {
  const { every, keep, to, recipients, accessKey, secretKey } = backups;
  const { tick, grace } = timesOf(backups);
  const store = isFolder(to) ? { folder: to } : { ...bucketOf(to), accessKey, secretKey };
  const settings = { format: BACKUP_FORMAT, cluster, series, every, grace, keep, recipients, store };
  const agent = `/usr/bin/python3 -B ${BACKUP_AGENT}/main.py`;
  const service = [
    "[Unit]",
    "Description=Back up the cluster, and defragment etcd",
    "[Service]",
    "Type=oneshot",
    "EnvironmentFile=-/etc/drover/proxy.env",
    `ExecStart=-${agent} take`,
    `ExecStart=${agent} defragment`,
    "TimeoutStartSec=1h",
  ];
  const timer = [
    "[Timer]",
    `OnActiveSec=${tick}`,
    `OnUnitInactiveSec=${tick}`,
    "AccuracySec=1s",
    "[Install]",
    "WantedBy=timers.target",
  ];
  return [
    { path: `${BACKUP_AGENT}/settings.json`, content: JSON.stringify(settings) },
    { path: "/etc/systemd/system/drover-backup.service", content: `${service.join("\n")}\n` },
    { path: "/etc/systemd/system/drover-backup.timer", content: `${timer.join("\n")}\n` },
  ];
}
