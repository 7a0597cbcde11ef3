import type { Problem } from "../model/errors.js";
import { groupKey } from "../model/lookup.js";
import type { Facts } from "../model/plan.js";
import type { NodeRecord, Roster, Scaling } from "../model/roster.js";
import type { Group, Spec } from "../model/spec.js";
import { planMembership } from "./membership.js";
import { recordOf } from "./records.js";

const MIN_NODES = 3;

/** An autoscaled count stands until watch asks for another, or until the group's `count` is edited or asked for again. */
export function planScaling(
  spec: Spec,
  previous: Roster | undefined,
  { watchRequest, recount = [] }: Pick<Facts, "watchRequest" | "recount"> = {},
): Record<string, Scaling> {
  const entries = spec.groups
    .filter(({ autoscale }) => autoscale)
    .map(({ name, count: configured, min = 0, max = configured }): [string, Scaling] => {
      const last = previous?.cluster.scaling?.[name];
      const asked =
        watchRequest && Object.hasOwn(watchRequest.groups, name) ? watchRequest.groups[name] : undefined;
      const dropped =
        previous?.nodes.filter((node) => node.group === name && asked?.drop.includes(node.name)) ?? [];
      const standing =
        last?.configured === configured && !recount.includes(name)
          ? last
          : { configured, count: configured, dropped: [] };
      const next = asked
        ? {
            configured,
            count: asked.count,
            dropped: dropped.map(({ serial }) => serial),
            at: watchRequest?.at,
          }
        : standing;
      return [name, { ...next, count: Math.min(Math.max(next.count, min), max) }];
    });
  return Object.fromEntries(entries);
}

export function withCounts(spec: Spec, scaling: Record<string, Pick<Scaling, "count">>): Spec {
  const groups = spec.groups.map((group) =>
    group.autoscale ? { ...group, count: scaling[group.name]?.count ?? group.count } : group,
  );
  return { ...spec, groups };
}

/** The nodes that a group would gain on its way to `max`, in order, as far as its pools and addresses go. */
export function prospectsOf(spec: Spec, roster: Roster, { name, max = 0 }: Group): NodeRecord[] {
  const grown = withCounts(spec, { ...roster.cluster.scaling, [name]: { count: max } });
  return planMembership(grown, roster)
    .arrivals.filter(({ group }) => group === name)
    .map((node) => recordOf(spec, node, { generation: 1, boot: {}, kubernetesVersion: "" }));
}

export function scalingWarnings(scaling: Record<string, Scaling>): string[] {
  return Object.entries(scaling)
    .filter(([, { count, configured }]) => count !== configured)
    .map(
      ([name, { count, configured }]) =>
        `The group ${name} is autoscaled to ${count}. Its count of ${configured} applies again only when it is edited, or with \`drover scale\`.`,
    );
}

export function* automationRefusals({ groups, bootstrap }: Spec): Generator<Problem> {
  for (const { name, role, count, min, max, autoscale, repair } of groups) {
    const key = groupKey(name, autoscale ? "autoscale" : "repair");
    if (role === "master" && autoscale) {
      yield { key, message: "is for workers only", remedy: "Take it out. Masters change by `drover scale`." };
      continue;
    }
    if (role === "master" && repair && count < 3) {
      const message = "needs three masters or more, as fewer have no quorum once one is dead";
      yield { key, message, remedy: "Add masters, or take it out." };
    }
    if (bootstrap === "none" && (autoscale?.pods || repair)) {
      yield {
        key,
        message: "needs to see pods and nodes, which `bootstrap: none` does not allow",
        remedy: "Keep only autoscale, with rules and `pods: false`.",
      };
    }
    if (!autoscale) continue;
    const { pods, rules, prometheus } = autoscale;
    if (min === undefined || max === undefined)
      yield { key, message: `the group ${name} has no bounds`, remedy: "Give it both min and max." };
    if (!pods && rules.length === 0)
      yield { key, message: "has nothing to go by", remedy: "Add rules, or set `pods: true`." };
    if (rules.length > 0 && !prometheus)
      yield { key, message: "has rules but no server to ask", remedy: "Add `prometheus: URL`." };
    if (rules.some(({ count, drop }) => (count === undefined) === (drop === undefined))) {
      yield { key, message: "a rule has one of count and drop", remedy: "Give each rule exactly one query." };
    }
  }
  const scaled = groups.find(({ autoscale, min }) => autoscale && min !== undefined);
  const fewest = groups.reduce(
    (sum, { autoscale, count, min = count }) => sum + (autoscale ? min : count),
    0,
  );
  if (scaled && fewest < MIN_NODES) {
    yield {
      key: groupKey(scaled.name, "min"),
      message: `autoscaling could leave ${fewest} nodes, and a cluster has at least ${MIN_NODES}`,
      remedy: "Raise min.",
    };
  }
}
