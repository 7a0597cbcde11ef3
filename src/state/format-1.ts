/** Reads what release 0.1.0 stored. Its records say what a run meant to do, and its commands have no revision. */
import { digestOf } from "../model/digest.js";
import { type Part, restarts, unionOf } from "../model/parts.js";
import type { ClusterRecord, NodeRecord } from "../model/roster.js";
import { liveKeysOf, partsOf } from "../plan/settings.js";
import { isCurrent, type NodeState, type PreviousNode, withMachine } from "./node.js";
import { jsonOf } from "./resources.js";

interface RegistrationInput {
  epoch: number;
  kubernetesVersion: string;
  diskGiB?: number;
  restart: Record<string, string>;
  live: Record<string, string>;
  renew?: string;
}

interface TrustInput {
  userMounts: string[];
  hostMount: string;
  renew?: string;
  settings?: Record<string, string>;
}

/** What a Node's outputs held besides today's fields. `intent` is a digest of the input that its registration was to get. */
export interface FormatOneOutputs {
  intent?: string;
  record: { epoch?: number };
}

/**
 * That format kept a node's live settings and its `renew` with the cluster. It had `imageRepository` on masters alone,
 * so a worker is taken to have theirs, and gets it with its next restart if it has not.
 */
export function recordOfFormatOne(node: NodeRecord, cluster: ClusterRecord, nodes: NodeRecord[]): NodeRecord {
  const live = liveKeysOf(node).filter((key) => cluster.settings[key] && partsOf(key, node.role).length > 0);
  const imageRepository = nodes.find(({ role }) => role === "master")?.settings.imageRepository;
  const { renew } = cluster.requests;
  return {
    ...node,
    settings: {
      ...(imageRepository && { imageRepository }),
      ...node.settings,
      ...Object.fromEntries(live.map((key) => [key, cluster.settings[key] ?? ""])),
    },
    ...(renew !== undefined && { renewal: renew }),
  };
}

/** Whether the last run meant the node to have another VM than the one in the state. */
function hasOldVm({ machine, meant }: NodeState): boolean {
  return machine !== undefined && !isCurrent(machine.state, meant);
}

/** The parts with no restart that a registration may have applied before it failed, or that a grown disk still needs. */
function livePartsOf(meant: NodeRecord, done: NodeRecord, applied: RegistrationInput): Part[] {
  const edited = liveKeysOf(meant).filter((key) => meant.settings[key] !== done.settings[key]);
  const parts = edited.flatMap((key) => partsOf(key, meant.role)).filter((part) => !restarts(part));
  return (done.diskGiB ?? 0) > (applied.diskGiB ?? 0) ? [...parts, "disk"] : parts;
}

function withdrawal(verb: string, { name }: NodeRecord, remedy = "give the request a new value"): string {
  return `A run of drover 0.1.0 was to ${verb} ${name}, and failed. That is withdrawn: ${remedy} to ask again.`;
}

/**
 * Takes a node back to what was done, and has the next run look at it if the last may have stopped halfway. What that
 * run still had to replace or renew is withdrawn, so that an upgrade of drover disturbs no node.
 */
export function readFormatOne(
  read: PreviousNode,
  state: NodeState,
  outputs: FormatOneOutputs,
  cluster: ClusterRecord & { finished: boolean },
  all: NodeState[],
): { node: PreviousNode; warnings: string[] } {
  const { meant, machine, trust, registration } = state;
  const applied = jsonOf<RegistrationInput>(registration, "stdin");
  const stale = applied && digestOf(applied) !== outputs.intent ? applied : undefined;
  const trusted = jsonOf<TrustInput>(trust, "stdin");
  const onHost = stale ? { ...stale.restart, ...stale.live } : trusted?.settings;
  const notRecorded = Object.entries(meant.settings).filter(
    ([key]) => key.startsWith("vault.") || (key === "imageRepository" && meant.role === "worker"),
  );
  const record: NodeRecord = {
    ...meant,
    ...(onHost && { settings: { ...Object.fromEntries(notRecorded), ...onHost } }),
    ...(stale && { kubernetesVersion: stale.kubernetesVersion, renewal: stale.renew }),
  };
  const done = withMachine(record, meant, machine?.state);
  const awaitsReplacement = hasOldVm(state);
  // A restore raised every node's epoch. It can be withdrawn for as long as a master has its old VM.
  const hasNewEpoch = stale !== undefined && stale.epoch < (outputs.record.epoch ?? 0);
  const isRestored = hasNewEpoch && !all.some((node) => node.meant.role === "master" && hasOldVm(node));
  const isTrustStale =
    trusted !== undefined &&
    digestOf([trusted.userMounts, trusted.hostMount]) !==
      digestOf([cluster.userMounts, cluster.settings["vault.hostMount"]]);
  const parts = unionOf(
    // Labels were another resource's, which tells too little of what it has applied.
    cluster.finished ? [] : ["labels"],
    stale || awaitsReplacement ? (["membership", "taints"] satisfies Part[]) : [],
    stale && livePartsOf(meant, done, stale),
    isRestored ? ["restored"] : [],
    !cluster.finished && isTrustStale ? ["trust"] : [],
  );
  const replacement =
    hasNewEpoch && meant.role === "master"
      ? withdrawal("restore", meant, "run `drover restore`")
      : withdrawal("replace", meant);
  return {
    node: {
      ...read,
      unfinished: stale !== undefined || awaitsReplacement,
      // That release did not note whether first contact had been tried, so the VM gets one more try.
      halfMade: read.hasVm && read.stage !== "member",
      record: done,
      ...(parts.length > 0 && { begun: { parts, ...(awaitsReplacement && { leaving: true }) } }),
    },
    warnings: [
      ...(awaitsReplacement ? [replacement] : []),
      ...(record.renewal !== meant.renewal ? [withdrawal("renew", meant)] : []),
    ],
  };
}
