import type { Problem } from "../../model/errors.js";
import type { Spec } from "../../model/spec.js";
import { isFolder } from "../../render/backups.js";
import { needsKubernetes } from "./addons.js";

export function* checkBackups({ backups, bootstrap }: Spec): Generator<Problem> {
  if (!backups) return;
  const at = (key: string): string => `cluster.backups.${key}`;
  if (bootstrap === "none") yield needsKubernetes("backups");
  if (backups.every < 60)
    yield { key: at("every"), message: "is under a minute", remedy: "Write 1m or more." };
  if (backups.recipients.length === 0) {
    const remedy = "Make a key with `age-keygen -o KEYFILE`, keep that file safe, and list its public key.";
    yield { key: at("recipients"), message: "is empty, so nobody could open a backup", remedy };
  }
  for (const key of ["accessKey", "secretKey"] as const) {
    if (isFolder(backups.to) && backups[key] !== undefined)
      yield { key: at(key), message: "has no effect on a folder", remedy: "Take it out." };
    if (!isFolder(backups.to) && backups[key] === undefined) {
      const remedy = `Run \`pulumi config set --path --secret cluster.backups.${key}\`.`;
      yield { key: "cluster.backups", message: `has no ${key}, which the masters need for S3`, remedy };
    }
  }
}
