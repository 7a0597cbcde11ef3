/** What drover applies on a node, in pieces that can each be applied alone. */

/** Applying one of these restarts something that the node's pods, or the cluster, depend on. So a drain goes first. */
export const RESTART_PARTS = [
  /** kubeadm's upgrade, and the programs of the new version. */
  "version",
  /** containerd, runc and the CNI plugins; containerd's proxy, trusted CAs and sandbox image. */
  "runtime",
  "kubelet",
  /** A master's API server, controller manager and scheduler. */
  "controlPlane",
  "etcd",
  /** A master's Kubernetes certificates. */
  "certificates",
  /** The system's updates, and a reboot if they need one. */
  "patch",
  "reboot",
] as const;

/** These are applied while the node serves. */
export const LIVE_PARTS = [
  /** The SSH host certificate, and the user CAs that the node accepts. */
  "trust",
  /** The NTP servers. */
  "time",
  /** containerd's registry mirrors and logins, which it reads at every pull. */
  "mirrors",
  /** The openings in a template's firewall, and what a tunnel needs. */
  "firewall",
  /** Growing the file systems into a grown disk. */
  "disk",
  /** The Node's labels and annotations. */
  "labels",
  "taints",
  /** The Node's overridden addresses. */
  "addresses",
  /** keepalived's settings on a master. */
  "endpoint",
  /** The API server's rules for OIDC logins, which it takes up as it runs. */
  "logins",
  /** The timer by which a master writes backups. */
  "backups",
  /** kube-proxy, CoreDNS and kubeadm's stored configuration, written through a master. */
  "builtins",
  /** The kubelet's own certificates. The kubelet restarts for them, and its pods run on. */
  "kubeletCertificates",
  /** Serving certificates from the cluster's CA, for the kubelet and for metrics-server. The kubelet restarts, and its pods run on. */
  "serving",
  /** Seeing to it that the node is a member and takes pods, after a run that stopped halfway. */
  "membership",
  /** Making its Node again after someone deleted it, and moving its pods to that Node's range. */
  "reregistration",
  /** Having the kubelet start afresh after a restore, as its view is ahead of the cluster's. */
  "restored",
] as const;

/** The parts that a new release may write differently. They then come with the node's next restart. */
export const RENDERED_PARTS = [...RESTART_PARTS, "endpoint"] as const;

export type RenderedPart = (typeof RENDERED_PARTS)[number];
export type RestartPart = (typeof RESTART_PARTS)[number];
export type Part = RestartPart | (typeof LIVE_PARTS)[number];

export function restarts(part: Part): part is RestartPart {
  return (RESTART_PARTS as readonly Part[]).includes(part);
}

/** These live on the Node object, so they need no login to the node. */
export const ON_THE_API: readonly Part[] = ["labels", "taints"];

const ALL_PARTS: readonly Part[] = [...RESTART_PARTS, ...LIVE_PARTS];

/** The parts of all these lists, each once and always in the same order. */
export function unionOf(...lists: (readonly Part[] | undefined)[]): Part[] {
  return ALL_PARTS.filter((part) => lists.some((list) => list?.includes(part)));
}
