/** What a look at the living cluster's API has shown. */

export interface NodeSight {
  name: string;
  ready: boolean;
  cordoned: boolean;
  /** The cordon is from one of drover's drains, and not an administrator's. */
  cordonedByDrover: boolean;
  /** A run has had the scheduler avoid it, as it was due for a drain. */
  avoided: boolean;
  /** It has a role label. A kubelet can't set one, so a Node without was made anew after drover registered it. */
  hasRole: boolean;
  /** What its kubelet reports, with no `v`. */
  version?: string;
  podRange?: string;
}

/** kubeadm's own add-ons. */
export type Builtin = "CoreDNS" | "kube-proxy";

export interface ClusterSight {
  /** By name. */
  nodes: ReadonlyMap<string, NodeSight>;
  /** Those that are not disabled, and lack one of their objects. */
  missingBuiltins: Builtin[];
  /** There is a NetworkPolicy in some namespace. */
  hasPolicies?: boolean;
}

/** A Kubernetes object that is a resource of the stack, and that the cluster no longer has. */
export interface GoneObject {
  urn: string;
  type: string;
  /** Such as `DaemonSet kube-system/flannel`. */
  title: string;
}

/** A kubelet's version less what a distribution adds, such as `+site.1`. Kubernetes' own `-rc.1` stays. */
export function plainVersion(version: string): string {
  return /^v?([^-+]*(?:-(?:alpha|beta|rc)\.\d+)?)/.exec(version)?.[1] ?? version;
}
