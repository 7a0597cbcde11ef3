import type { NodeRecord } from "../../model/roster.js";
import { pickSurplus } from "../../plan/placement.js";
import { prospectsOf } from "../../plan/scaling.js";
import { blankHost, canVacate, fits, seat } from "./fit.js";
import { holdOnRemoval } from "./holds.js";
import { shrinkByRules, takeBack } from "./shrink.js";
import type { Decision, Stopwatch, Verdict, WatchSituation } from "./situation.js";
import type { Pod, Resources, SchedulerHost } from "./snapshot.js";
import { type Standing, scale, standingOf } from "./standing.js";
import { whyPodsWait } from "./waiting.js";

/** The cluster with its pending pods seated wherever there is room. */
interface Room {
  hosts: SchedulerHost[];
  homeless: Pod[];
  blank(record: NodeRecord): SchedulerHost;
}

function roomOf({ snapshot, roster, underway }: WatchSituation): Room | undefined {
  if (!snapshot) return undefined;
  const ready = new Map(snapshot.hosts.filter((host) => host.ready).map((host) => [host.name, host]));
  const modelOf = (nodes: NodeRecord[]): SchedulerHost | undefined =>
    nodes.map(({ name }) => ready.get(name)).find(Boolean);
  const blank = (record: NodeRecord): SchedulerHost =>
    blankHost(
      record,
      modelOf(roster.nodes.filter(({ group }) => group === record.group)),
      modelOf(roster.nodes.toReversed()),
    );
  // A node is Ready before its device plugin reports. It is taken to get the devices that its group's oldest node has.
  const devicesDue = (host: SchedulerHost): Resources => {
    const group = roster.nodes.find(({ name }) => name === host.name)?.group;
    const oldest = modelOf(
      roster.nodes.filter((node) => node.group === group).sort((a, b) => a.serial - b.serial),
    );
    const lacking = Object.entries(oldest?.allocatable ?? {}).filter(
      ([name]) => name.includes("/") && !host.allocatable[name],
    );
    return Object.fromEntries(lacking);
  };
  const hosts = snapshot.hosts.map((host) => ({
    ...host,
    allocatable: { ...host.allocatable, ...devicesDue(host) },
    pods: [...host.pods],
  }));
  // A pending pod that fits a node already there waits for something that a new node would not give it.
  const coming = roster.nodes.filter(({ name }) => underway.includes(name) && !ready.has(name)).map(blank);
  return { hosts, homeless: seat(snapshot.pending, [...hosts, ...coming]), blank };
}

/** The count that pending pods and rules ask for. The pods that it would house are taken out of `room`. */
function demandOf(
  { spec, roster }: WatchSituation,
  standing: Standing,
  room: Room | undefined,
): { count: number; reason: string } {
  const { group, autoscale, members, floor } = standing;
  const homeless = (autoscale.pods && room?.homeless) || [];
  const prospects = homeless.length > 0 || floor > members.length ? prospectsOf(spec, roster, group) : [];
  const ruled = {
    count: Math.min(floor, members.length + prospects.length),
    reason: `its rules ask for ${floor}`,
  };
  if (!room || homeless.length === 0) return ruled;
  const blanks = prospects.map(room.blank);
  room.homeless = seat(homeless, blanks);
  const needed = blanks.findLastIndex(({ pods }) => pods.some(({ daemon }) => !daemon)) + 1;
  if (needed === 0 || members.length + needed < ruled.count) return ruled;
  return {
    count: members.length + needed,
    reason: `${homeless.length - room.homeless.length} pending pod(s) would fit`,
  };
}

/** The nodes whose pods fit elsewhere and that have been spare for long enough, the best to lose first. */
function spareNodes(
  situation: WatchSituation,
  standing: Standing,
  room: Room,
  watch: Stopwatch,
): NodeRecord[] {
  const { members, autoscale, named } = standing;
  // No node is spare while a pending pod would fit an empty one, because a node that went would be asked for again.
  if (members.map(room.blank).some((blank) => room.homeless.some((pod) => fits(blank, pod)))) return [];
  const spare = members.flatMap((node) => {
    const host = room.hosts.find(({ name }) => name === node.name);
    if (!host?.ready || holdOnRemoval(situation, node) || !canVacate(host, room.hosts)) return [];
    const due = watch.seconds("spare", node) >= autoscale.idle || named.includes(node);
    return due ? [{ node, pods: host.pods.length }] : [];
  });
  // A rule's choice comes first, then the pool that is furthest above its weight, then the node with the fewest pods.
  const pools = pickSurplus(situation.spec, { ...standing.group, count: 0 }, members).map(({ pool }) => pool);
  const rank = (node: NodeRecord): number => (named.includes(node) ? -1 : pools.indexOf(node.pool));
  return spare
    .sort((a, b) => rank(a.node) - rank(b.node) || a.pods - b.pods || b.node.serial - a.node.serial)
    .map(({ node }) => node);
}

/** With `busy`, another decision is about to move pods. */
export function decideScaling(situation: WatchSituation, watch: Stopwatch, busy: boolean): Verdict {
  const room = roomOf(situation);
  const decisions: Decision[] = [];
  const vacancies: Decision[] = [];
  const notes: string[] = [];
  let growing = false;
  for (const standing of situation.spec.groups.flatMap((group) => standingOf(situation, group))) {
    const { autoscale, members, wanted, calm, floor, unsure } = standing;
    const demand = demandOf(situation, standing, room);
    const withdrawal = demand.count < members.length && takeBack(situation, standing, demand.count);
    if (withdrawal) {
      decisions.push(withdrawal);
      continue;
    }
    if (demand.count > wanted) {
      growing = true;
      if (calm >= autoscale.cooldown.up) decisions.push(scale(standing, demand.count, demand.reason));
      continue;
    }
    const spare = autoscale.pods && room ? spareNodes(situation, standing, room, watch) : [];
    if (unsure || calm < autoscale.cooldown.down) continue;
    const enough = Math.max(demand.count, members.length, floor);
    if (!autoscale.pods) {
      const shrunk = shrinkByRules(situation, standing);
      decisions.push(...shrunk.decisions);
      notes.push(...shrunk.notes);
    } else if (room && enough < wanted)
      decisions.push(scale(standing, enough, "the nodes that did not come are no longer needed"));
    else if (spare[0] && members.length === wanted && demand.count < wanted && floor < wanted)
      vacancies.push(scale(standing, wanted - 1, `the pods of ${spare[0].name} fit elsewhere`, [spare[0]]));
  }
  // Each vacancy counts on the room of all other nodes, so one goes at a time, and only when nothing else moves.
  if (!busy && !growing && decisions.length === 0) decisions.push(...vacancies.slice(0, 1));
  if (room) notes.push(...whyPodsWait(situation, room.homeless, room.blank));
  return { decisions, notes };
}
