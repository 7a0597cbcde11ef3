/** Reads what release 0.1.0 stored. Its records say what a run meant to do, and its commands have no revision. */
import { digestOf } from "../model/digest.js";
import { type Part, unionOf } from "../model/parts.js";
import type { ClusterRecord, NodeRecord } from "../model/roster.js";
import { liveKeysOf, partsOf } from "../plan/settings.js";
import { isCurrent, type NodeState, type PreviousNode, withMachine } from "./node.js";
import { jsonOf } from "./resources.js";

interface RegistrationInput {
  epoch: number;
  kubernetesVersion: string;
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

/**
 * Takes a node back to what was done, and has the next run look at it if the last may have stopped halfway. What that
 * run still had to replace or renew is withdrawn, so that an upgrade of drover disturbs no node.
 */
export function readFormatOne(
  read: PreviousNode,
  { meant, machine, trust, registration }: NodeState,
  outputs: FormatOneOutputs,
  cluster: ClusterRecord & { finished: boolean },
): { node: PreviousNode; warnings: string[] } {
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
  const awaitsReplacement = machine !== undefined && !isCurrent(machine.state, meant);
  const isTrustStale =
    trusted !== undefined &&
    digestOf([trusted.userMounts, trusted.hostMount]) !==
      digestOf([cluster.userMounts, cluster.settings["vault.hostMount"]]);
  const parts = unionOf(
    // Labels were another resource's, which tells too little of what it has applied.
    cluster.finished ? [] : ["labels"],
    stale || awaitsReplacement ? (["membership", "taints"] satisfies Part[]) : [],
    stale && stale.epoch < (outputs.record.epoch ?? 0) ? ["restored"] : [],
    !cluster.finished && isTrustStale ? ["trust"] : [],
  );
  const withdrawn = [
    ...(awaitsReplacement ? ["replace"] : []),
    ...(record.renewal !== meant.renewal ? ["renew"] : []),
  ];
  return {
    node: {
      ...read,
      unfinished: stale !== undefined || awaitsReplacement,
      record: withMachine(record, meant, machine?.state),
      ...(parts.length > 0 && { begun: { parts, ...(awaitsReplacement && { leaving: true }) } }),
    },
    warnings: withdrawn.map(
      (verb) =>
        `A run of drover 0.1.0 was to ${verb} ${meant.name}, and failed. That is withdrawn: give the request a new value to ask again.`,
    ),
  };
}
