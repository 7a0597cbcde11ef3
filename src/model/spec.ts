import type { Environment, OwnNetwork } from "./environment.js";

export type Role = "master" | "worker";
export type Json = string | number | boolean | null | Json[] | JsonObject;
export type JsonObject = { [key: string]: Json };

/** The group that holds the masters. No worker group may take its name. */
export const MASTER_GROUP = "master";

export const DEFAULT_PARALLELISM = 10;

export interface Taint {
  key: string;
  value?: string;
  effect: "NoSchedule" | "PreferNoSchedule" | "NoExecute";
}

/** A further card. It never has the default route. */
export interface ExtraNetwork {
  /** Port group. */
  name: string;
  /** A node's address is the subnet's, plus the offset, plus its index. Both left out: DHCP. */
  subnet?: string;
  networkOffset?: number;
  mtu?: number;
  routes?: { to: string; via: string }[];
}

/** Times are in seconds. */
export interface Autoscale {
  pods: boolean;
  idle: number;
  cooldown: { up: number; down: number };
  prometheus?: string;
  /** Each has one query: `count` or `drop`. */
  rules: { count?: string; drop?: string; label: string }[];
}

export interface Repair {
  /** In seconds. */
  after: number;
  maxUnhealthy?: number;
}

/** Masters, or workers of one kind, with every default and inherited key filled in. */
export interface Group {
  name: string;
  role: Role;
  count: number;
  min?: number;
  max?: number;
  autoscale?: Autoscale;
  repair?: Repair;
  /** Only `{index}` or `{index:DIGITS}` is left in it. */
  namePattern: string;
  /** Each of `addresses` is one address or `FIRST-LAST`, and those that follow each other are joined. */
  addressing: { offset: number } | { addresses: string[] };
  /** Names of the pools it may use, in the environment's order. */
  pools: string[];
  cpus: number;
  memoryMiB: number;
  /** Left out: the template's size. */
  diskGiB?: number;
  extraDisksGiB: number[];
  /** The folder for each of those, or empty text for one that stays blank. Absent if none is mounted. */
  extraDiskMounts?: string[];
  extraNetworks: ExtraNetwork[];
  /** What the host sets aside for each VM, in MHz and MiB. */
  cpuReservation?: number;
  memoryReservation?: number;
  storagePolicy?: string;
  /** Only with "discard" may a VM be deleted while a volume's data lies on its disks. */
  localVolumes?: "keep" | "discard";
  /** Each overrides the pool's and the environment's. */
  template?: string;
  network?: OwnNetwork;
  labels: Record<string, string>;
  annotations: Record<string, string>;
  taints: Taint[];
  /** KubeletConfiguration fields: the cluster's with the group's merged over them. */
  kubelet: JsonObject;
  /** Extra cloud-config: the cluster's with the group's merged over it. */
  cloudInit: JsonObject;
}

/** What one node's Node object says beyond its group's settings. */
export interface NodeOverride {
  labels?: Record<string, string>;
  annotations?: Record<string, string>;
  internalAddresses?: string[];
  externalAddresses?: string[];
  hostnames?: string[];
  allocatable?: { cpuMillis?: number; memoryMiB?: number };
  podCIDR?: string;
  providerID?: string;
}

export interface DrainSettings {
  timeoutSeconds: number;
  /** After the timeout, delete the pods that a disruption budget still holds. */
  force: boolean;
}

export interface Oidc {
  issuerUrl: string;
  clientId: string;
  usernameClaim?: string;
  usernamePrefix?: string;
  groupsClaim?: string;
  groupsPrefix?: string;
  /** PEM. */
  caCertificate?: string;
}

/** A Helm chart, or manifests. Its paths start at the project's folder, and lie in `addons/`. */
export interface Addon {
  name: string;
  chart?: string;
  repo?: string;
  version?: string;
  namespace?: string;
  valuesFiles: string[];
  /** They may hold secrets. */
  values: JsonObject;
  manifests: string[];
  /** No Node is Ready without it. */
  podNetwork: boolean;
  wait: boolean;
}

export function isLocalChart(chart: string): boolean {
  return chart.startsWith("addons/");
}

export const CLOUD_IMAGE_NAMES = [
  "cpi",
  "driver",
  "syncer",
  "attacher",
  "provisioner",
  "resizer",
  "snapshotter",
  "registrar",
  "liveness",
] as const;

/** The vSphere CPI and CSI driver, and their own login to vCenter. */
export interface CloudProvider {
  server: string;
  port: number;
  user: string;
  password: string;
  /** PEM. */
  caCertificate?: string;
  insecure: boolean;
  csi: boolean;
  storagePolicy?: string;
  images: Partial<Record<(typeof CLOUD_IMAGE_NAMES)[number], string>>;
}

/** The backups that the masters write by themselves. */
export interface Backups {
  /** In seconds. */
  every: number;
  keep: number;
  /** An `s3://` URL, or a folder on the masters. */
  to: string;
  recipients: string[];
  accessKey?: string;
  secretKey?: string;
}

/** A validated cluster and its site. Plain data: it survives JSON. */
export interface Spec {
  name: string;
  environment: Environment;
  /** Without the "v". Left out: the roster's, or the default for a new cluster. */
  kubernetesVersion?: string;
  /** Left out: the one that suits each node's Kubernetes. */
  containerdVersion?: string;
  /** Names of kubeadm's preflight checks, and of drover's before an upgrade. */
  ignorePreflightErrors?: string[];
  /** The floating address that keepalived holds. */
  endpoint?: string;
  /** `host:port` of a load balancer, in place of `endpoint`. */
  externalEndpoint?: string;
  /** A DNS name for the endpoint. It goes into the API certificate and `dnsRecords`. */
  endpointName?: string;
  /** VRRP router id. Left out: derived from `endpoint`. */
  routerId?: number;
  certSANs: string[];
  podSubnet: string;
  serviceSubnet: string;
  /** Read it with `clusterDomainOf`. */
  clusterDomain?: string;
  podNetwork: "flannel" | "none";
  flannel: { image?: string; cniImage?: string };
  /** drover runs the controller that enforces NetworkPolicies. It does so only beside flannel. */
  networkPolicy?: true;
  bootstrap: "kubeadm" | "none";
  imageRepository?: string;
  /** Fields of kubeadm's ClusterConfiguration (v1beta4), merged over drover's. */
  kubeadm: JsonObject;
  /** KubeProxyConfiguration fields. */
  kubeProxy: JsonObject;
  oidc?: Oidc;
  /** In the order in which they are applied. */
  addons: Addon[];
  cloudProvider?: CloudProvider;
  /** Each of `addresses` is one address or `FIRST-LAST`, as a group's are. */
  loadBalancer?: { addresses: string[] };
  metrics?: true;
  backups?: Backups;
  placement: "weighted" | "roundRobin";
  antiAffinity: boolean;
  protect: boolean;
  maxUnavailable: number;
  /** How many spare workers a group gets while its nodes are replaced. */
  maxSurge?: number;
  parallelism: number;
  drain: DrainSettings;
  /** How long a node may take to answer on SSH, to join or upgrade, and to be Ready. */
  timeouts: { bootSeconds: number; joinSeconds: number; readySeconds: number };
  /** The masters first, then the worker groups in the file's order. */
  groups: Group[];
  /** By node name. */
  overrides: Record<string, NodeOverride>;
  /** Names, FQDNs or exact addresses. */
  remove: string[];
  /** Abandoned nodes whose VM is known to be gone, so that name and address may be used again. */
  release: string[];
  requests: Requests;
  /** What stands for the config's secrets in a roster. Absent if it has none. */
  secrets?: {
    /** By config key, a digest of each setting that holds one, taken without it. */
    sealed: Record<string, string>;
    /** By config key, a digest of each `secure:` value as it is encrypted in the stack file. */
    ciphertexts: Record<string, string>;
  };
  /** By config key, the values inside each setting that takes a secret, as far as they may be shown. */
  publicFields?: Record<string, Record<string, string>>;
  /** Shell commands that the CLI and the API run. Plain Pulumi does not. */
  hooks: Record<
    "beforeUp" | "afterUp" | "beforeDestroy" | "afterDestroy" | "nodeAdded" | "nodeRemoved",
    string[]
  >;
}

/** Each new value acts once. Values are compared as text. */
export interface Requests {
  /** By node name. */
  replace: Record<string, string>;
  /** By group. */
  roll: Record<string, string>;
  /** These two are by group or node. */
  reboot?: Record<string, string>;
  patch?: Record<string, string>;
  renew?: string;
  rebalance?: string;
}

/** The requests that a node carries out on the VM that it has. Each is also the name of its part. */
export const CHORES = ["patch", "reboot"] as const;
export type Chore = (typeof CHORES)[number];

export const DEFAULT_CLUSTER_DOMAIN = "cluster.local";

export function clusterDomainOf({ clusterDomain }: Pick<Spec, "clusterDomain">): string {
  return clusterDomain ?? DEFAULT_CLUSTER_DOMAIN;
}
