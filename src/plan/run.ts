/** The one place that decides what a run does. Preview, review, waves and steps consume its plan and add nothing. */
import { InputError, type Problem } from "../model/errors.js";
import { type History, historyOf } from "../model/history.js";
import type { Facts, Plan } from "../model/plan.js";
import { FORMAT, type NodeRecord, type Roster } from "../model/roster.js";
import type { Spec } from "../model/spec.js";
import { getsNewVm } from "../model/work.js";
import { addressesIn } from "./addresses.js";
import { changeOf, withEmptiedWorkers } from "./changes.js";
import { choreRefusals } from "./chores.js";
import { clusterRecordOf } from "./cluster-record.js";
import { Codebook } from "./codebook.js";
import { cardRefusals, reservationRefusals } from "./devices.js";
import { editsOf, nextConfig } from "./edits.js";
import { ignoredRefusals, withoutIgnored } from "./ignored.js";
import { peakRefusals, smallMasterRefusals } from "./limits.js";
import { type Membership, planMembership } from "./membership.js";
import { type NodePlan, planArrival, planLeaver, planStayer, type Run } from "./node-work.js";
import * as refusals from "./refusals.js";
import { renderedDefaults } from "./rendered.js";
import { asksRebalance, planRequests } from "./requests.js";
import { automationRefusals, planScaling, scalingWarnings, withCounts } from "./scaling.js";
import { clusterSettings } from "./settings.js";
import { shadowedServers } from "./site-servers.js";
import { announcerWarnings, macRefusals, subnetRefusals, tunnelWarnings } from "./subnets.js";
import { moveRefusals, moveWarnings, replacedWorkers, secondRunOf, secondRunWarnings } from "./surge.js";
import { twinRefusals } from "./twins.js";
import {
  containerdRefusals,
  loginRefusals,
  loginWarnings,
  targetVersion,
  versionRefusals,
  versionWarnings,
} from "./versions.js";
import { blindWarnings, warningsOf } from "./warnings.js";
import { inWaves } from "./waves.js";

/**
 * The next roster, and each node's work to get there. Once that is done, planning again gives no work.
 * Throws one InputError with every refusal.
 */
export function planRun(spec: Spec, history: History, given: Facts = {}): Plan {
  const previous = history.roster;
  const facts = { applied: history.applied, ...given };
  const applied = facts.applied && {
    spec: facts.applied,
    inEffect: withoutIgnored(facts.applied, previous?.cluster.kubernetesVersion ?? ""),
  };
  const codebook = new Codebook(spec, facts.ledger, applied);
  const plan = planNodes(spec, revealed(history, codebook), facts);
  const concealed = codebook.conceal(plan.roster);
  const config = nextConfig(spec, previous?.cluster.config, facts);
  const roster = { ...concealed, cluster: { ...concealed.cluster, ...(config && { config }) } };
  const leaving = new Set(plan.leaving.map(({ serial }) => serial));
  return {
    ...plan,
    roster,
    // The work is stored, so the records in it must be those of the history, whose digests are concealed.
    work: plan.work.map(({ begun, ...work }) => {
      const { record } = history.nodes.get(work.node)?.begun ?? {};
      return { ...work, ...(begun && { begun: { ...begun, ...(record && { record }) } }) };
    }),
    leaving: previous?.nodes.filter(({ serial }) => leaving.has(serial)) ?? [],
    edits: editsOf(spec, previous, { roster, changes: plan.changes }, facts),
    warnings: [
      ...history.warnings,
      ...plan.warnings,
      ...(facts.applied ? [] : blindWarnings(spec, previous)),
    ],
  };
}

/** `planRun` for a cluster that is all that its roster says. It needs no state. */
export function planCluster(spec: Spec, previous: Roster | undefined, facts: Facts = {}): Plan {
  return planRun(spec, historyOf(previous), facts);
}

function revealed(history: History, codebook: Codebook): History {
  const { roster } = history;
  if (!roster) return history;
  const nodes = [...history.nodes].map(([name, node]) => {
    const [record] = node.begun?.record
      ? codebook.reveal({ ...roster, nodes: [node.begun.record] }).nodes
      : [];
    return [name, node.begun && record ? { ...node, begun: { ...node.begun, record } } : node] as const;
  });
  return { ...history, roster: codebook.reveal(roster), nodes: new Map(nodes) };
}

/** It compares plain digests, which must not leave `planRun`. */
function planNodes(given: Spec, history: History, facts: Facts): Omit<Plan, "edits"> {
  const previous = history.roster;
  const scaling = planScaling(given, previous, facts);
  const spec = withCounts(given, scaling);
  const dropped = Object.values(scaling).flatMap(({ dropped }) => dropped);
  const earlier = [facts.applied, history.spec].filter((each) => each !== undefined);
  // MetalLB answers for an address until its pool has been changed, which comes after the clones.
  const reserved = earlier.flatMap(({ loadBalancer }) => [...addressesIn(loadBalancer?.addresses ?? [])]);
  const rebalances = asksRebalance(spec, history);
  const draft = (replacing?: Map<string, number>): Draft =>
    draftOf(
      spec,
      history,
      facts,
      planMembership(spec, previous, dropped, { rebalances, replacing, reserved }),
    );
  const first = draft();
  // A restore and a run of watch do what was asked of them, so spares neither come nor go.
  const isOrdinary = !facts.restore && !facts.watchRequest;
  const { members, run, stayers } =
    isOrdinary && (spec.maxSurge || first.members.spares.length > 0)
      ? draft(replacedWorkers(first.stayers, first.members))
      : first;
  const arrivals = members.arrivals.map((node) => planArrival(run, node));
  const cloned = [...stayers, ...arrivals].flatMap(({ record, work }) => (getsNewVm(work) ? record : []));
  const shadowed = shadowedServers(spec, run.hasCluster, facts.applied);
  const problems = [
    ...refusalsOf(run, members, stayers),
    ...refusals.countRefusals(given),
    ...automationRefusals(given),
    ...choreRefusals(spec, run.requests),
    ...twinRefusals([spec, ...earlier]),
    ...moveRefusals(spec, members),
    ...(previous?.cluster.fixed.subnet === spec.environment.network.subnet
      ? subnetRefusals(spec, members.staying)
      : []),
    ...reservationRefusals(stayers.flatMap(({ record, work }) => (work.vm === "resize" ? record : []))),
    ...macRefusals(
      spec,
      [...stayers, ...arrivals].map(({ record }) => record),
      cloned,
    ),
    ...cardRefusals(spec, cloned, previous?.nodes ?? []),
    ...containerdRefusals(spec, run.version),
    ...loginRefusals(spec, run.version),
    ...smallMasterRefusals(spec, members.arrivals, stayers),
    ...shadowed.refusals,
    // What does nothing must not hold up a repair or a restore.
    ...(facts.watchRequest || run.restore ? [] : ignoredRefusals(spec, run.version)),
  ];
  if (problems.length > 0) throw new InputError(problems);

  const nodes = withEmptiedWorkers(inRosterOrder(spec, [...stayers, ...arrivals]));
  const leavers = members.leavers.map((leaver) => planLeaver(run, leaver));
  const vanished = [...stayers, ...leavers].flatMap(({ work }) =>
    run.gone.has(work.node) && !work.retires ? [work.node] : [],
  );
  const records = nodes.map(({ record }) => record);
  const secondRun = secondRunOf(records, members);
  const plan = {
    roster: { format: FORMAT, cluster: clusterRecordOf(run, members, scaling), nodes: records },
    work: inWaves(run, nodes, leavers),
    changes: [...nodes, ...leavers].flatMap(({ record, causes }) => changeOf(record, causes)),
    leaving: leavers.map(({ record }) => record),
    ...(isOrdinary && secondRun.length > 0 && { secondRun }),
    behind: stayers.flatMap(({ behind }) => behind),
    ...(run.restore && { restores: true as const }),
    ...(vanished.length > 0 && { vanished }),
  };
  return {
    ...plan,
    warnings: [
      ...warningsOf(spec, history, plan),
      ...versionWarnings(spec, run.version, previous?.nodes ?? [], facts.today),
      ...loginWarnings(spec, records),
      ...tunnelWarnings(spec, history, members.leavers),
      ...announcerWarnings(spec, records),
      ...scalingWarnings(scaling),
      ...run.requests.warnings,
      ...shadowed.warnings,
      ...secondRunWarnings(secondRun, isOrdinary),
      ...moveWarnings(spec, members),
    ],
  };
}

interface Draft {
  members: Membership;
  run: Run;
  stayers: NodePlan[];
}

function draftOf(spec: Spec, history: History, facts: Facts, members: Membership): Draft {
  const run = runOf(spec, history, facts, members);
  // A node whose pool is missing has no next record. Its pool is among the refusals.
  const pools = new Set(spec.environment.pools.map(({ name }) => name));
  const stayers = members.staying.filter(({ pool }) => pools.has(pool)).map((node) => planStayer(run, node));
  return { members, run, stayers };
}

function runOf(spec: Spec, history: History, facts: Facts, members: Membership): Run {
  const last = history.roster?.cluster;
  const gone = new Set(facts.gone);
  const nodes = [...members.staying, ...members.arrivals];
  const version = targetVersion(spec, history.roster);
  const hasMembers = [...history.nodes.values()].some(({ furthest }) => furthest === "member");
  return {
    spec,
    history,
    version,
    templates: { ...last?.templates, ...facts.templates },
    gone,
    refreshing: facts.refreshing ?? false,
    sight: facts.sight,
    restore: facts.restore ?? false,
    requests: planRequests(spec, history, nodes, { gone, watchRequest: facts.watchRequest }),
    settings: clusterSettings(spec),
    rendered: renderedDefaults(spec, version),
    hasCluster: spec.bootstrap !== "none" && (hasMembers || last?.identity !== undefined),
    leaving: members.leavers.map(({ node }) => node),
    left: new Set(last?.left.map(({ serial }) => serial)),
  };
}

function refusalsOf(run: Run, members: Membership, stayers: NodePlan[]): Problem[] {
  const { spec, history } = run;
  const previous = history.roster;
  const always = [
    ...refusals.endpointRefusals(spec),
    ...refusals.overrideRefusals(spec, [...members.staying, ...members.arrivals]),
    ...members.problems,
    ...peakRefusals(spec, members),
  ];
  if (!previous?.nodes.length) return always;
  const namesOf = (plans: NodePlan[]): Set<string> => new Set(plans.map(({ record }) => record.name));
  const replaced = namesOf(stayers.filter(({ work }) => work.vm === "replace"));
  // A master that was never trusted can't have been initialised, so the masters hold no data yet.
  const mayHoldData =
    run.hasCluster ||
    previous.nodes.some(
      ({ name, role }) => role === "master" && history.nodes.get(name)?.furthest !== "cloned",
    );
  const requested = namesOf(stayers.filter(({ isRequested }) => isRequested));
  const hasData = ({ name }: NodeRecord): boolean =>
    !run.hasCluster || (history.nodes.get(name)?.hasVm !== false && !run.gone.has(name));
  return [
    ...refusals.editRefusals(spec, previous, members.staying),
    ...(spec.bootstrap === "none" ? [] : versionRefusals(run.version, previous.nodes)),
    ...(mayHoldData && !run.restore
      ? [
          ...refusals.masterRefusals(spec, previous.nodes, members.staying, requested),
          ...refusals.lostDataRefusals(members.staying, hasData),
          ...refusals.dataPlaceRefusals(spec, previous),
        ]
      : []),
    ...refusals.diskRefusals(
      spec,
      members.staying.filter(({ name }) => !replaced.has(name)),
    ),
    ...always,
  ];
}

function inRosterOrder(spec: Spec, plans: NodePlan[]): NodePlan[] {
  const places = new Map(spec.groups.map(({ name }, place) => [name, place]));
  const placeOf = (node: NodeRecord): number => places.get(node.group) ?? 0;
  return plans.sort(({ record: a }, { record: b }) => placeOf(a) - placeOf(b) || a.index - b.index);
}
