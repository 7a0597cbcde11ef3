import semver from "semver";
import type { Problem } from "../model/errors.js";
import type { NodeRecord, Roster } from "../model/roster.js";
import type { Spec } from "../model/spec.js";

export const DEFAULT_KUBERNETES_VERSION = "1.34.3";

/** With none in the file, a cluster keeps the version that it runs. One that runs none yet takes the default. */
export function targetVersion(spec: Spec, previous: Roster | undefined): string {
  const runsOne = spec.bootstrap === "none" || previous?.nodes.some((node) => node.kubernetesVersion);
  return (
    spec.kubernetesVersion ?? ((runsOne && previous?.cluster.kubernetesVersion) || DEFAULT_KUBERNETES_VERSION)
  );
}

/** Judged against every node, since an upgrade that stopped halfway leaves two versions. */
export function versionRefusals(wanted: string, nodes: NodeRecord[]): Problem[] {
  const running = semver.sort([...new Set(nodes.map((node) => node.kubernetesVersion))].filter(Boolean));
  const [oldest, newest] = [running[0], running.at(-1)];
  if (!oldest || !newest) return [];
  const key = "cluster.kubernetesVersion";
  if (semver.lt(wanted, newest)) {
    const message = `${wanted} would be a downgrade from ${newest}, which kubeadm does not support`;
    return [{ key, message, remedy: `Use ${newest} or a later version.` }];
  }
  const [major, nextMinor] = [semver.major(oldest), semver.minor(oldest) + 1];
  if (semver.major(wanted) === major && semver.minor(wanted) <= nextMinor) return [];
  const message = `going from ${oldest} to ${wanted} would skip a minor version`;
  return [{ key, message, remedy: `Upgrade every node to a ${major}.${nextMinor} release first.` }];
}
