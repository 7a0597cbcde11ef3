import { InputError, type Problem } from "../model/errors.js";
import { refOf } from "../model/lookup.js";
import type { Facts, Plan } from "../model/plan.js";
import { type ClusterRecord, FORMAT, type NodeRecord, type Roster } from "../model/roster.js";
import type { Spec } from "../model/spec.js";
import { bootOf } from "./boot.js";
import { changeOf, clusterCauses } from "./changes.js";
import { Codebook } from "./codebook.js";
import { dataPlaceOf } from "./data-place.js";
import { editsOf, nextConfig } from "./edits.js";
import { unsealed } from "./fingerprint.js";
import { type Identity, type Membership, planMembership } from "./membership.js";
import { recordOf } from "./records.js";
import * as refusals from "./refusals.js";
import { planRequests } from "./requests.js";
import { automationRefusals, planScaling, scalingWarnings, withCounts } from "./scaling.js";
import { clusterSettings, fixedOf } from "./settings.js";
import { carryOver, type Run, type Survivor } from "./survivors.js";
import { DEFAULT_KUBERNETES_VERSION, versionRefusals } from "./versions.js";
import { blindWarnings, warningsOf } from "./warnings.js";

/**
 * The next roster, and what it takes to get there. Planning again from the result changes nothing.
 * Throws one InputError with every refusal.
 */
export function planCluster(spec: Spec, previous: Roster | undefined, facts: Facts = {}): Plan {
  const codebook = new Codebook(spec, facts.ledger);
  const plan = planNodes(spec, previous && codebook.reveal(previous), facts);
  const concealed = codebook.conceal(plan.roster);
  const config = nextConfig(spec, previous?.cluster.config, facts);
  const roster = { ...concealed, cluster: { ...concealed.cluster, ...(config && { config }) } };
  const departing = new Set(plan.departing.map(({ serial }) => serial));
  return {
    ...plan,
    roster,
    departing: previous?.nodes.filter(({ serial }) => departing.has(serial)) ?? [],
    edits: editsOf(spec, previous, { roster, changes: plan.changes }, facts),
    warnings: [...plan.warnings, ...(facts.applied ? [] : blindWarnings(spec, previous))],
  };
}

/** It compares plain digests, which must not leave `planCluster`. */
function planNodes(given: Spec, previous: Roster | undefined, facts: Facts): Omit<Plan, "edits"> {
  const last = previous?.cluster;
  const scaling = planScaling(given, previous, facts.watchRequest);
  const spec = withCounts(given, scaling);
  const version = spec.kubernetesVersion ?? (last?.kubernetesVersion || DEFAULT_KUBERNETES_VERSION);
  const members = planMembership(
    spec,
    previous,
    Object.values(scaling).flatMap(({ dropped }) => dropped),
  );
  const names = new Set([...members.staying, ...members.arrivals].map(({ name }) => name));
  const run: Run = {
    spec,
    templates: { ...last?.templates, ...facts.templates },
    kubernetesVersion: spec.bootstrap === "none" ? "" : version,
    requests: planRequests(spec, last, names, facts.watchRequest),
    restore: facts.restore ?? false,
    evicted: new Set(last?.departed.map(({ serial }) => serial)),
  };

  // A node whose pool is missing has no next record. Its pool is among the refusals.
  const pools = new Set(spec.environment.pools.map(({ name }) => name));
  const survivors = members.staying.filter(({ pool }) => pools.has(pool)).map((node) => carryOver(run, node));
  const problems = [
    ...refusalsOf(run, previous, members, survivors, facts),
    ...refusals.countRefusals(given),
    ...automationRefusals(given),
  ];
  if (problems.length > 0) throw new InputError(problems);

  const cluster = {
    ...clusterRecordOf(run, last, members, version),
    ...(Object.keys(scaling).length > 0 && { scaling }),
  };
  const born = members.arrivals.map((node) => newRecordOf(run, node));
  const nodes = inRosterOrder(spec, [...survivors.map(({ record }) => record), ...born]);
  const causes = new Map(
    survivors.map(({ record, causes }) => [
      record,
      [...causes, ...clusterCauses(record, last?.settings ?? {}, cluster.settings)],
    ]),
  );
  const plan = {
    roster: { format: FORMAT, cluster, nodes },
    changes: [
      ...nodes.flatMap((node) =>
        changeOf(
          node,
          causes.get(node) ?? [{ action: "create", reason: `new ${node.role} in ${node.pool}` }],
        ),
      ),
      ...members.departures.flatMap(({ node, reason }) => changeOf(node, [{ action: "delete", reason }])),
    ],
    departing: members.departures.map(({ node }) => node),
    behind: survivors.flatMap(({ record, behind }) =>
      behind.length > 0 ? [{ node: record.name, keys: behind }] : [],
    ),
  };
  return {
    ...plan,
    warnings: [...warningsOf(spec, previous, plan), ...scalingWarnings(scaling), ...run.requests.warnings],
  };
}

function refusalsOf(
  run: Run,
  previous: Roster | undefined,
  members: Membership,
  survivors: Survivor[],
  facts: Facts,
): Problem[] {
  const { spec } = run;
  const always = [
    ...refusals.endpointRefusals(spec),
    ...refusals.overrideRefusals(spec, [...members.staying, ...members.arrivals]),
    ...members.problems,
  ];
  if (!previous?.nodes.length) return always;
  const replaced = new Set(survivors.filter(({ replaced }) => replaced).map(({ record }) => record.name));
  const kept = members.staying.filter(({ name }) => !replaced.has(name));
  return [
    ...refusals.editRefusals(spec, previous),
    ...(run.kubernetesVersion ? versionRefusals(run.kubernetesVersion, previous.nodes) : []),
    ...(run.restore || facts.neverInitialised
      ? []
      : [
          ...refusals.masterRefusals(spec, previous.nodes, members.staying, replaced),
          ...refusals.dataPlaceRefusals(spec, previous),
        ]),
    ...refusals.diskRefusals(spec, kept),
    ...always,
  ];
}

function newRecordOf({ spec, templates, kubernetesVersion }: Run, node: Identity): NodeRecord {
  return recordOf(spec, node, {
    generation: 1,
    epoch: 0,
    boot: bootOf(spec, node, templates),
    kubernetesVersion,
  });
}

function clusterRecordOf(
  run: Run,
  last: ClusterRecord | undefined,
  members: Membership,
  version: string,
): ClusterRecord {
  const { userMount, trustedUserMounts } = run.spec.environment.vault;
  const staying = new Set(members.staying.map(({ serial }) => serial));
  const departing = members.departures.map(({ node }) => refOf(node));
  const dataPlace = dataPlaceOf(run.spec);
  return {
    ...(last?.identity !== undefined && { identity: last.identity }),
    fixed: fixedOf(run.spec),
    ...(Object.keys(dataPlace).length > 0 && { dataPlace }),
    kubernetesVersion: version,
    nextSerial: members.nextSerial,
    ...run.requests.recorded,
    settings: unsealed(clusterSettings(run.spec), last?.settings),
    userMounts: [...new Set([userMount, ...trustedUserMounts])].sort(),
    templates: run.templates,
    departed:
      departing.length > 0 ? departing : (last?.departed ?? []).filter(({ serial }) => !staying.has(serial)),
    abandoned: members.abandoned,
  };
}

function inRosterOrder(spec: Spec, nodes: NodeRecord[]): NodeRecord[] {
  const places = new Map(spec.groups.map(({ name }, place) => [name, place]));
  const placeOf = (node: NodeRecord): number => places.get(node.group) ?? 0;
  return nodes.sort((a, b) => placeOf(a) - placeOf(b) || a.index - b.index);
}
