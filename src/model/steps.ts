import type { SshSettings, VaultSettings } from "./environment.js";
import type { Part, RestartPart } from "./parts.js";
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
  /** Nodes that leave the cluster in this run, for good or to get a new VM. */
  leaving?: string[];
  /** Nodes that may leave whatever local volumes they hold. */
  mayLoseVolumes?: string[];
  /** Nodes of lost pools: their machines are known to be dead, and their VMs are not deleted. */
  abandoned?: string[];
}

/** The input of a command that has work to do in some runs only. */
interface Revised {
  /**
   * The number of the run that last gave it work, then that work in words for a preview's diff: `3: drain it`. The engine
   * stores an input only once its command has succeeded.
   */
  revision: string;
}

export interface PrepareInput extends Revised {
  step: "prepare";
}

export interface DrainInput extends Revised {
  step: "drain";
  node: Peer;
}

export interface TrustInput extends Revised {
  step: "trust";
  node: Peer;
  /** The user CAs that the node trusts once this has run. */
  userMounts: string[];
}

export interface RegistrationInput extends Revised {
  step: "registration";
  node: Peer;
}

/** The stored delete of a registration. It reads the registration's input. */
export interface LeaveInput {
  step: "leave";
  node: Peer;
}

export interface MembersInput extends Revised {
  step: "members";
  leaving: string[];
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

export type SteadyInput = KubeconfigInput | NetworkInput | VolumesInput;

export type StepInput =
  SteadyInput | PrepareInput | DrainInput | TrustInput | RegistrationInput | LeaveInput | MembersInput;

/** The steps that each node has a command for, in the order in which they run. */
export type NodeStep = "drain" | "trust" | "registration";

/** A node in a stored input. A preview would print an object as six lines, for each command with work. */
export function peerText({ name, role, fqdn, address }: Peer): string {
  return [name, role, fqdn, address].join(" ");
}

/** Opens a command's stdin. Format 1 has the node as an object, and other names for two steps. */
export function readInput(text: string): StepInput & { format: number; node?: Peer } {
  const input = JSON.parse(text);
  input.step = { gate: "drain", register: "registration" }[input.step as string] ?? input.step;
  if (typeof input.node !== "string") return input;
  const [name, role, fqdn, address] = input.node.split(" ");
  return { ...input, node: { name, role, fqdn, address } };
}

/** A stored contact. A preview prints bare JSON with one key to a line, and text that starts with words as one line. */
export function contactText(contact: Contact): string {
  return `for a delete with no program: ${JSON.stringify(contact)}`;
}

export function readContact(text: string): Contact {
  return JSON.parse(text.slice(text.indexOf("{")));
}

/** What a step found on its node and left as it was. It is part of the JSON that the step prints. */
export interface Leftovers {
  /** Planned parts that it could not apply, as the node was down or a restart was not announced. The next plan has them. */
  putOff?: Part[];
  /** Parts that this release would write differently. They come with the node's next restart. */
  behind?: RestartPart[];
}

export interface TrustOutput extends Leftovers {
  machine: string;
  hostKey: string;
}

export interface RegistrationOutput extends Leftovers {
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
  /** Earlier releases stored it. Taking it out would make the engine run the command again. */
  after: "DROVER_AFTER",
  /** Set by the command itself, as a delete gets the same input as a create. */
  deleting: "DROVER_DELETING",
} as const;

/** Set in a destroy's live environment: the state lists the disks that each VM has now. */
export const DISKS_REFRESHED = "DROVER_DISKS_REFRESHED";

/** Set in a live environment: the path of a file that exists once the run is to stop. No step begins after that. */
export const STOP_FILE = "DROVER_STOP_FILE";
export const NOT_BEGUN = "not begun, as the run is stopping";

/** Run by `node -e` in the project's folder. A live DROVER_STEP names the entry where there is no project. */
export const RUN_STEP = 'import(process.env.DROVER_STEP||"drover/step")';
export const RUN_LEAVE = `process.env.${ENV.deleting}=1;${RUN_STEP}`;
