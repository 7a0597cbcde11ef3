import semver from "semver";
import type { Problem } from "../model/errors.js";
import { section } from "../model/json.js";
import { namesOf } from "../model/lookup.js";
import {
  DEFAULT_KUBERNETES_VERSION,
  MINORS,
  minorName,
  minorOf,
  NEWEST_MINOR,
  pinsOf,
  runtimeFor,
} from "../model/releases.js";
import type { NodeRecord, Roster } from "../model/roster.js";
import type { Spec } from "../model/spec.js";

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

export function containerdRefusals({ containerdVersion, bootstrap }: Spec, version: string): Problem[] {
  const { oldestContainerd, containerd } = minorOf(version);
  if (bootstrap === "none" || !containerdVersion || semver.gte(containerdVersion, oldestContainerd))
    return [];
  return [
    {
      key: "cluster.containerdVersion",
      message: `Kubernetes ${minorName(version)} needs containerd ${oldestContainerd} or later, and this is ${containerdVersion}`,
      remedy: `Raise it, or take it out to get ${containerd}.`,
    },
  ];
}

/** An older containerd sends a login to no token service, which most registries have. */
export function loginRefusals(
  { environment, containerdVersion, bootstrap }: Spec,
  version: string,
): Problem[] {
  const { containerd } = runtimeFor(version, containerdVersion);
  if (bootstrap === "none" || !environment.supply.registryLogins || semver.gte(containerd, "2.1.0"))
    return [];
  const message = `needs containerd 2.1 or later, and this cluster has ${containerd}`;
  return [
    { key: "env.registryLogins", message, remedy: "Raise containerdVersion, or give pods imagePullSecrets." },
  ];
}

/** A node of format 1 runs its template's containerd until its next restart. */
export function loginWarnings({ environment, bootstrap }: Spec, nodes: NodeRecord[]): string[] {
  const older = nodes.filter(({ rendered }) => !rendered?.runtime);
  if (bootstrap === "none" || !environment.supply.registryLogins || older.length === 0) return [];
  return [
    `registryLogins needs containerd 2.1 or later, which ${namesOf(older)} get at their next restart. \`drover reboot\` brings that.`,
  ];
}

/** `today` is a date such as 2027-01-31. Without it no minor counts as ended. */
export function* versionWarnings(
  spec: Spec,
  version: string,
  nodes: NodeRecord[],
  today = "",
): Generator<string> {
  if (spec.bootstrap === "none") return;
  const name = minorName(version);
  const minor = MINORS[name];
  if (!minor) {
    yield `Kubernetes ${name} is newer than this drover, which knows up to ${NEWEST_MINOR} and treats it as that. Upgrade drover.`;
    return;
  }
  if (today > minor.ends) {
    yield `Kubernetes ${name} has had no security fixes since ${minor.ends}. Upgrade it, one minor version at a time.`;
  }
  const from = nodes.find((node) => node.role === "master" && minorName(node.kubernetesVersion) !== name);
  const { imageTag } = section(section(spec.kubeadm, "etcd"), "local");
  const present = from && pinsOf(from.kubernetesVersion)?.etcd.replace(/-.*/, "");
  if (minor.etcdBefore && !imageTag && present && semver.lt(present, minor.etcdBefore)) {
    yield `This upgrade takes etcd from ${present} to its next minor version, and etcd's makers advise ${minor.etcdBefore} or ` +
      `later before that. To follow them, first apply kubeadm.etcd.local.imageTag: ${minor.etcdBefore}-0, and take it out again with the upgrade.`;
  }
}
