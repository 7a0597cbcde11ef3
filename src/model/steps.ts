import type { SshSettings, VaultSettings } from "./environment.js";
import type { NodeRef } from "./roster.js";
import type { DrainSettings } from "./spec.js";

/**
 * What the command resources store. An input holds what should make its command run again and no
 * more; the rest comes from the run's briefing. A later release must still run a stored "leave".
 */

export type Peer = Pick<NodeRef, "name" | "fqdn" | "role" | "address">;

/** How to reach a cluster. No login is part of it. */
export interface Contact {
  /** The SSH principal that belongs to this cluster alone. */
  principal: string;
  vault: VaultSettings;
  ssh: SshSettings;
  /** In the order in which to try them. */
  masters: Peer[];
  drain: DrainSettings;
  /** The hash of the cluster's CA. */
  identity?: string;
  /** The uid of the cluster's kube-system namespace. A restore keeps it, and an empty etcd makes another. */
  dataId?: string;
  /** Recorded host keys by node name. They let drover in after a host certificate has expired. */
  hostKeys?: Record<string, string>;
  /** Nodes that go, or whose VM is replaced, in this run. */
  doomed?: string[];
  /** Nodes that may go whatever local volumes they hold. */
  expendable?: string[];
  /** Nodes of lost pools: their machines are known to be dead, and their VMs are not deleted. */
  abandoned?: string[];
}

export interface GateInput {
  step: "gate";
  node: Peer;
  passes: number;
}

export interface TrustInput {
  step: "trust";
  node: Peer;
  userMounts: string[];
  hostMount: string;
  renew?: string;
  /** These two only with `bootstrap: none`, where no registration follows to apply them. */
  settings?: Record<string, string>;
  diskGiB?: number;
}

export interface RegisterInput {
  step: "register";
  node: Peer;
  epoch: number;
  kubernetesVersion: string;
  cpus: number;
  memoryMiB: number;
  diskGiB?: number;
  taints: string[];
  /** Digests by config key, of the settings that take a restart and of those that don't. */
  restart: Record<string, string>;
  live: Record<string, string>;
  renew?: string;
}

/** The stored delete of a registration. It reads the registration's input. */
export interface LeaveInput {
  step: "leave";
  node: Peer;
}

export interface MembersInput {
  step: "members";
  /** `name#serial` of the nodes of the latest departure. */
  departed: string[];
}

export interface KubeconfigInput {
  step: "kubeconfig";
  server: string;
  kubernetesVersion: string;
  renew?: string;
}

/** Waits until the pod network of an add-on has made every node Ready. */
export interface NetworkInput {
  step: "network";
}

/** The stored delete of a volume guard. */
export interface VolumesInput {
  step: "volumes";
}

export type StepInput =
  | NetworkInput
  | VolumesInput
  | GateInput
  | TrustInput
  | RegisterInput
  | LeaveInput
  | MembersInput
  | KubeconfigInput;

/** Steps print their result as JSON, but for "kubeconfig", which prints the file. */
export interface GateOutput {
  nonce: string;
}

export interface TrustOutput {
  machine: string;
  hostKey: string;
}

export interface RegisterOutput {
  identity: string;
  dataId?: string;
}

/** The names in a command's stored environment. */
export const ENV = {
  /** Names the run's briefing. */
  run: "DROVER_RUN",
  /** The Contact as it was when the node joined, for a delete that runs with no program. */
  contact: "DROVER_CONTACT",
  machine: "DROVER_MACHINE",
  firstContactKey: "DROVER_FIRST_CONTACT_KEY",
  /** For a volume guard, and a secret. */
  kubeconfig: "DROVER_KUBECONFIG",
  /** The gate's nonce. */
  after: "DROVER_AFTER",
  /** Set by the command itself, as a delete gets the same input as a create. */
  deleting: "DROVER_DELETING",
} as const;

/** Set in a destroy's live environment: the state lists the disks that each VM has now. */
export const DISKS_REFRESHED = "DROVER_DISKS_REFRESHED";

/** Run by `node -e` in the project's folder. A live DROVER_STEP names the entry where there is no project. */
export const RUN_STEP = 'import(process.env.DROVER_STEP||"drover/step")';
export const RUN_LEAVE = `process.env.${ENV.deleting}=1;${RUN_STEP}`;
