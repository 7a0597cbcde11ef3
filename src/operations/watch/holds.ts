// Why watch leaves a node's VM alone. Each reason is in words that follow the node's name.
import type { NodeRecord } from "../../model/roster.js";
import { pinnedClaims } from "../../plan/local-volumes.js";
import type { WatchSituation } from "./situation.js";
import { HOSTNAME, type SchedulerHost } from "./snapshot.js";

export function hostNamed({ snapshot }: WatchSituation, name: string): SchedulerHost | undefined {
  return snapshot?.hosts.find((host) => host.name === name);
}

/** What forbids both a repair and a scale-down. */
function holdOnMachine(situation: WatchSituation, node: NodeRecord): string | undefined {
  const { spec, snapshot } = situation;
  const host = hostNamed(situation, node.name);
  if (host?.scaleDownDisabled) return "is marked scale-down-disabled";
  if (spec.groups.find(({ name }) => name === node.group)?.localVolumes === "discard") return undefined;
  // A volume stays pinned to a node whose Node has been deleted.
  const labels = host?.labels ?? { [HOSTNAME]: node.name, ...node.labels };
  const mounted = host?.pods.flatMap(({ claims }) => claims);
  const pinned = pinnedClaims(snapshot?.volumes ?? [], { name: node.name, labels }, mounted);
  return pinned.length > 0 ? `holds the data of ${pinned.join(" and ")}` : undefined;
}

export function holdOnRepair(situation: WatchSituation, node: NodeRecord): string | undefined {
  // A cordon holds a repair back, unless watch has itself cordoned the node for a replacement that it has begun.
  const cordoned = hostNamed(situation, node.name)?.cordoned && !situation.underway.includes(node.name);
  return cordoned ? "is cordoned" : holdOnMachine(situation, node);
}

/** What stops a removal that has already begun. A cordon does not, because the removal's own drain has set it. */
export function holdOnBegunRemoval(situation: WatchSituation, node: NodeRecord): string | undefined {
  const pod = hostNamed(situation, node.name)?.pods.find(({ daemon, objection }) => !daemon && objection);
  return (
    holdOnMachine(situation, node) ??
    (pod && `has the pod ${pod.namespace}/${pod.name}, which ${pod.objection}`)
  );
}

export function holdOnRemoval(situation: WatchSituation, node: NodeRecord): string | undefined {
  const { spec, snapshot, underway } = situation;
  if (spec.bootstrap === "none") return undefined;
  if (!snapshot) return "can't be looked at";
  const host = hostNamed(situation, node.name);
  if (host?.cordoned) return "is cordoned";
  // A node that is not Ready stays, unless watch was still adding it: one that never joined has nothing to lose.
  if (!host?.ready && !underway.includes(node.name)) return "is not Ready";
  return holdOnBegunRemoval(situation, node);
}
