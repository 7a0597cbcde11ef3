import type { RenderedPart } from "./parts.js";
import type { Requests, Role, Taint } from "./spec.js";

/** The format of rosters and of the commands' stored input. A newer one is refused. */
export const FORMAT = 2;

/**
 * The "on roll" settings that a VM was cloned with, by config key: short values as they are, long
 * ones as digests. `templateId` tells a rebuilt template from the old one of the same name.
 */
export type Boot = Record<string, string>;

/** One node's settings. A plan's roster has those that its run will give it, and the previous roster those that it has. */
export interface NodeRecord {
  name: string;
  fqdn: string;
  role: Role;
  group: string;
  pool: string;
  zone?: string;
  address: string;
  cpus: number;
  memoryMiB: number;
  diskGiB?: number;
  /** The `{index}` in its name. */
  index: number;
  /** Order of birth within the cluster. Never reused, and kept through a replacement. */
  serial: number;
  /** Starts at 1. Raising it replaces the VM. */
  generation: number;
  boot: Boot;
  /** Empty with `bootstrap: none`. */
  kubernetesVersion: string;
  /** By config key, the settings that a step applies on it: short values as they are, long ones as digests. */
  settings: Record<string, string>;
  /** The fields inside those settings, by path. They only serve to word a reason. */
  fields?: Record<string, string>;
  /** By part, a digest of what drover's own defaults wrote when the part was last applied. Format 1 has none. */
  rendered?: Partial<Record<RenderedPart, string>>;
  /** The value of `renew` that its certificates were last made or renewed under. */
  renewal?: string;
  /** The value of each `reboot` and `patch` that it has last carried out, by config key, such as `patch.worker`. */
  chores?: Record<string, string>;
  /** All that drover owns on the Node: role, zone, pool, the group's and the override's. */
  labels: Record<string, string>;
  annotations: Record<string, string>;
  taints: Taint[];
}

/** Enough of a node to find it and to take it out of the cluster. */
export type NodeRef = Pick<NodeRecord, "name" | "fqdn" | "role" | "pool" | "address" | "serial">;

/** What may not change once the cluster exists. */
export interface FixedSettings {
  name: string;
  domain: string;
  subnet: string;
  podSubnet: string;
  serviceSubnet: string;
  clusterDomain?: string;
  bootstrap: string;
  endpoint?: string;
  externalEndpoint?: string;
}

/** An autoscaled group's size. */
export interface Scaling {
  count: number;
  /** The `count` in its config. An edit of that takes the place of all this. */
  configured: number;
  /** Serials of the nodes that were last chosen to go, so that a run which goes on takes the same. */
  dropped: number[];
  /** When it was last scaled, as an ISO time. */
  at?: string;
}

/** The values of one request that have been acted on. None of them acts again. */
export interface Spent {
  values: string[];
  /** The last value that release 0.1.0 acted on. It kept no others, so lower counts and dates are taken as spent. */
  upTo?: string;
}

export interface ClusterRecord {
  /** Hash of the cluster CA's public key, once the cluster has been initialised. */
  identity?: string;
  /** It was restored into a stack that had no cluster, so what a lost stack made may still be there. */
  isInherited?: true;
  fixed: FixedSettings;
  /** The `kubeadm` settings that say where the data lies, if any is set. Only a restore may change them. */
  dataPlace?: Record<string, string>;
  kubernetesVersion: string;
  nextSerial: number;
  /** The last value of each request that was acted on. */
  requests: Requests;
  /** By config key, such as `replace.prod-m01`. */
  spent?: Record<string, Spent>;
  /** By config key, the live settings of the whole cluster: short values as they are, long ones as digests. */
  settings: Record<string, string>;
  /** Every setting by config key, short values as they are and others as digests, so that a plan sees any edit. */
  config?: Record<string, string>;
  /** The Vault mounts whose user CAs the nodes trust. */
  userMounts: string[];
  /** The id that each template name had when it was last looked up. */
  templates: Record<string, string>;
  /** The nodes that last left, or were to leave. */
  left: NodeRef[];
  /** Serials of the nodes that their group has beyond its count, until a later run takes them out. */
  spares?: number[];
  /** Serials of the nodes that a group with too many gives up first, so that a rebalance is finished or taken back whole. */
  goFirst?: number[];
  /** Nodes of lost pools. Their VMs may still exist, so their names and addresses stay out of use. */
  abandoned: NodeRef[];
  /** By group. Absent where none is autoscaled. */
  scaling?: Record<string, Scaling>;
}

/** Who is in the cluster. It holds no secret. */
export interface Roster {
  format: number;
  cluster: ClusterRecord;
  /** Masters first, then by group in the file's order, then by index. */
  nodes: NodeRecord[];
}
