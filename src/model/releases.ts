/** What each minor version of Kubernetes needs. */

export interface Minor {
  /** The day on which its makers stop mending it. */
  ends: string;
  /** The newest containerd that its makers test with this minor, or else their line with long support. */
  containerd: string;
  /** The oldest containerd that it runs on, of those that drover installs. */
  oldestContainerd: string;
  /** The tag of the image that holds a pod's namespaces. */
  pause: string;
  /** Whether its kubelet refuses cgroup v1 unless it is told otherwise. */
  needsCgroupV2: boolean;
  /** Where it brings a new minor version of etcd: the oldest release from which etcd's makers advise that step. */
  etcdBefore?: string;
  /** The tags that kubeadm has built in, by patch release. They change from one to the next. */
  pins: Record<number, { etcd: string; coredns: string }>;
}

// biome-ignore format: a row for each minor
export const MINORS: Record<string, Minor> = {
  "1.31": { ends: "2025-11-11", containerd: "2.0.15", oldestContainerd: "2.0.0", pause: "3.10", needsCgroupV2: false,
    pins: { 14: { etcd: "3.5.24-0", coredns: "v1.11.3" } } },
  "1.32": { ends: "2026-02-28", containerd: "2.1.9", oldestContainerd: "2.0.1", pause: "3.10", needsCgroupV2: false,
    pins: { 13: { etcd: "3.5.24-0", coredns: "v1.11.3" } } },
  "1.33": { ends: "2026-06-28", containerd: "2.1.9", oldestContainerd: "2.0.4", pause: "3.10", needsCgroupV2: false,
    pins: { 4: { etcd: "3.5.21-0", coredns: "v1.12.0" }, 13: { etcd: "3.5.24-0", coredns: "v1.12.0" } } },
  "1.34": { ends: "2026-10-27", containerd: "2.1.9", oldestContainerd: "2.0.6", pause: "3.10.1", needsCgroupV2: false,
    etcdBefore: "3.5.26", pins: { 3: { etcd: "3.6.5-0", coredns: "v1.12.1" } } },
  "1.35": { ends: "2027-02-28", containerd: "2.2.10", oldestContainerd: "2.1.5", pause: "3.10.1", needsCgroupV2: true,
    pins: { 12: { etcd: "3.6.6-0", coredns: "v1.13.1" } } },
  "1.36": { ends: "2027-06-28", containerd: "2.3.7", oldestContainerd: "2.2.0", pause: "3.10.2", needsCgroupV2: true,
    pins: { 8: { etcd: "3.6.8-0", coredns: "v1.14.2" } } },
  "1.37": { ends: "2027-10-28", containerd: "2.3.7", oldestContainerd: "2.3.0", pause: "3.10.2", needsCgroupV2: true,
    etcdBefore: "3.6.11", pins: { 3: { etcd: "3.7.0-0", coredns: "v1.14.6" } } },
};

export const DEFAULT_KUBERNETES_VERSION = "1.36.8";
export const NEWEST_MINOR = Object.keys(MINORS).at(-1) as string;

/** "1.36" for "1.36.8". */
export function minorName(version: string): string {
  return version.split(".", 2).join(".");
}

/** A minor that is newer than the table is taken to need what the newest one does. */
export function minorOf(version: string): Minor {
  return (MINORS[minorName(version)] ?? MINORS[NEWEST_MINOR]) as Minor;
}

export type Pins = Record<"coredns" | "pause" | "etcd", string>;

/** Nothing for a patch release that the table lacks. */
export function pinsOf(version: string): Pins | undefined {
  const minor = MINORS[minorName(version)];
  const pins = minor?.pins[Number(version.slice(minorName(version).length + 1))];
  return minor && pins && { ...pins, pause: minor.pause };
}

/** The versions of what runs a node's containers. */
export interface Runtime {
  containerd: string;
  runc: string;
  cniPlugins: string;
}

/** runc and the CNI plugins suit every minor of the table. */
export function runtimeFor(kubernetesVersion: string, containerdVersion?: string): Runtime {
  const containerd = containerdVersion ?? minorOf(kubernetesVersion).containerd;
  return { containerd, runc: "1.5.3", cniPlugins: "1.9.1" };
}
