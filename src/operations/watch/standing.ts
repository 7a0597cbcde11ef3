import { countedNodes, isListed } from "../../model/lookup.js";
import type { NodeRecord } from "../../model/roster.js";
import type { Autoscale, Group } from "../../model/spec.js";
import { pickSurplus } from "../../plan/placement.js";
import type { Decision, WatchSituation } from "./situation.js";

/** An autoscaled group as it stands. */
export interface Standing {
  group: Group;
  autoscale: Autoscale;
  members: NodeRecord[];
  /** The roster's count, which after an unfinished run is not the number of members. */
  wanted: number;
  /** The members that an unfinished run was removing. */
  leaving: NodeRecord[];
  /** Seconds since it was last scaled. */
  calm: number;
  /** The fewest nodes that `min` and the rules allow. */
  floor: number;
  /** A rule gave no answer, so the true floor may be higher, or other nodes may be the ones to go. */
  unsure: boolean;
  /** The members that a rule names. */
  named: NodeRecord[];
}

export function standingOf({ spec, roster, answers, now }: WatchSituation, group: Group): Standing[] {
  const { name, autoscale, min = 0, max = 0 } = group;
  const recorded = roster.cluster.scaling?.[name];
  if (!autoscale || !recorded) return [];
  const members = countedNodes(roster, name);
  const { counts = [], drop } = answers[name] ?? {};
  const known = counts.filter((count) => count !== undefined);
  const dropped = members.filter(({ serial }) => recorded.dropped.includes(serial));
  const rest = members.filter((node) => !dropped.includes(node));
  const standing = {
    group,
    autoscale,
    members,
    wanted: recorded.count,
    leaving: [...dropped, ...pickSurplus(spec, { ...group, count: recorded.count }, rest)],
    calm: recorded.at ? now - Date.parse(recorded.at) / 1000 : Infinity,
    floor: Math.min(Math.max(min, ...known), max),
    unsure:
      known.length < autoscale.rules.filter((rule) => rule.count !== undefined).length ||
      (drop === undefined && autoscale.rules.some((rule) => rule.drop !== undefined)),
    named: members.filter((node) => isListed(node, new Set(drop))),
  };
  return [standing];
}

export function scale(
  { group, wanted }: Standing,
  to: number,
  reason: string,
  drop: NodeRecord[] = [],
): Decision {
  return { action: "scale", group: group.name, from: wanted, to, drop: drop.map(({ name }) => name), reason };
}
