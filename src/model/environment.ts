export interface Pool {
  type: "cluster" | "host";
  /** A compute cluster or host: a bare name or an inventory path. */
  name: string;
  /** A resource pool below it, possibly nested: `k8s/prod`. */
  resourcePool?: string;
  /** Exactly one of these two is set. */
  datastore?: string;
  datastoreCluster?: string;
  weight: number;
  zone?: string;
  lost: boolean;
  /** Each overrides the environment's. */
  template?: string;
  network?: OwnNetwork;
}

/** Where a node's first card is. */
export interface NodeNetwork {
  /** Port group. */
  name: string;
  subnet: string;
  gateway: string;
}

/** A pool's or a group's. A bare port group carries the environment's subnet. */
export type OwnNetwork = string | NodeNetwork;

export interface Network extends NodeNetwork {
  dnsServers: string[];
  domains: string[];
}

export interface VaultSettings {
  address: string;
  namespace?: string;
  /** The SSH mounts that sign, and their roles. */
  userMount: string;
  userRole: string;
  hostMount: string;
  hostRole: string;
  /** Mounts whose CAs are trusted besides, while a CA is rotated. */
  trustedUserMounts: string[];
  trustedHostMounts: string[];
  /** The token role that issues a node's token, and the policy that the token bears. */
  tokenRole: string;
  signerPolicy: string;
  /** What an operator's own token needs. */
  operatorPolicy: string;
  appRoleMount: string;
  userCertSeconds: number;
  hostCertSeconds: number;
  nodeTokenSeconds: number;
  timeoutSeconds: number;
  retries: number;
}

export interface SshSettings {
  user: string;
  /** `[user@]host[:port]`, reached with the operator's own SSH configuration. */
  jumpHost?: string;
  /** Left out: Ed25519. Read it with `keyTypeOf`. */
  keyType?: "ecdsa";
}

/** As ssh-keygen names them. ECDSA is on the curve P-256. */
export type KeyType = "ed25519" | "ecdsa";

export function keyTypeOf({ keyType }: SshSettings): KeyType {
  return keyType ?? "ed25519";
}

/** What nodes need to reach software. */
export interface Supply {
  /** Laid out like dl.k8s.io: `<url>/release/v1.36.8/bin/linux/amd64/kubeadm` and `.sha256`. */
  binariesUrl: string;
  /** Laid out like the releases on github.com. Read it with `runtimeUrlOf`. */
  runtimeUrl?: string;
  proxy?: { http?: string; https?: string; noProxy: string[] };
  /** Mirror URLs by the registry that they stand for. */
  registryMirrors: Record<string, string[]>;
  /** By the host of a registry or of a mirror. */
  registryLogins?: Record<string, { user: string; password: string }>;
  /** PEM. */
  caCertificates: string[];
  ntpServers: string[];
}

/** One site. */
export interface Environment {
  name: string;
  datacenter: string;
  domain: string;
  template: string;
  /** Templates are items of this content library. */
  contentLibrary?: string;
  linkedClone: boolean;
  folder?: string;
  /** vSphere tag names by category, and custom attribute values by attribute name. */
  tags: Record<string, string[]>;
  customAttributes: Record<string, string>;
  network: Network;
  pools: Pool[];
  vault: VaultSettings;
  ssh: SshSettings;
  supply: Supply;
}

/** A VM folder's path below its datacenter. */
export function relativeFolder(folder: string): string {
  return folder.replace(/^\/.+?\/vm(\/|$)/, "").replace(/^\/|\/$/g, "");
}
