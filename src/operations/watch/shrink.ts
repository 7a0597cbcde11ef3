// Every decision here names all the nodes that go. Left to choose, the planner would take the newest, busy or not.
import { pickSurplus } from "../../plan/placement.js";
import { holdOnBegunRemoval, holdOnRemoval } from "./holds.js";
import type { Decision, Verdict, WatchSituation } from "./situation.js";
import { type Standing, scale } from "./standing.js";

/** Takes back as much of an unfinished removal as is now held, or is needed for a count of `demand`. */
export function takeBack(
  situation: WatchSituation,
  standing: Standing,
  demand: number,
): Decision | undefined {
  const { members, leaving } = standing;
  const holds = leaving.map((node) => holdOnBegunRemoval(situation, node));
  const held = holds.findIndex(Boolean);
  const drop = leaving.filter((_, at) => !holds[at]).slice(0, Math.max(0, members.length - demand));
  if (drop.length === leaving.length) return undefined;
  const reason = held < 0 ? `its rules ask for ${demand}` : `${leaving[held]?.name} ${holds[held]}`;
  return scale(standing, members.length - drop.length, reason, drop);
}

export function shrinkByRules(situation: WatchSituation, standing: Standing): Verdict {
  const { group, autoscale, members, wanted, floor, named, leaving } = standing;
  const counted = autoscale.rules.some((rule) => rule.count !== undefined);
  const first = [...new Set([...leaving, ...named])];
  const others = members.filter((node) => !first.includes(node));
  const order = [...first, ...(counted ? pickSurplus(situation.spec, { ...group, count: 0 }, others) : [])];
  const holds = new Map(
    order.map((node) => [node, !leaving.includes(node) && holdOnRemoval(situation, node)]),
  );
  const surplus = Math.max(0, members.length - floor);
  const drop = order.filter((node) => !holds.get(node)).slice(0, surplus);
  const to = Math.max(floor, members.length - drop.length);
  const held = drop.length < surplus ? order.filter((node) => holds.get(node)) : [];
  const reason = counted ? `its rules ask for ${floor}` : "a rule names the nodes";
  return {
    decisions: to < wanted ? [scale(standing, to, reason, drop)] : [],
    notes: held.map((node) => `${node.name} is not removed, as it ${holds.get(node)}`),
  };
}
