/** The rules that keep a cluster's masters on different hosts. */
import type { Command } from "@pulumi/command/local/command.js";
import { seriesOf } from "../model/backup.js";
import { mastersOf, poolOf } from "../model/lookup.js";
import { RULE_RELEASE } from "../state/names.js";
import type { Context } from "./context.js";
import type { Node } from "./node.js";
import { after } from "./order.js";
import { createAntiAffinityRules, createRuleReleases, type Rule, type Site } from "./vsphere/index.js";

/** A run whose checks fail leaves the rules in place, as their releases wait for `prepared`. */
export function createReleases(context: Context, site: Site, prepared: Command[]): Map<string, Command> {
  const { spec, plan, previous, parent } = context;
  const replaced = new Set(plan.work.flatMap(({ node, vm }) => (vm === "replace" ? [node] : [])));
  const masters = spec.antiAffinity ? mastersOf(plan.roster.nodes) : [];
  const args = {
    site,
    clusterName: spec.name,
    masters: masters.map(({ name, pool }) => ({ pool, isReplaced: replaced.has(name) })),
    existing: previous.rules,
    stored: previous.ruleReleases,
  };
  return createRuleReleases(context.nameOf(RULE_RELEASE), args, () => ({
    parent,
    dependsOn: after(prepared),
  }));
}

export function createRules(
  context: Context,
  site: Site,
  masters: Node[],
  releases: Map<string, Command>,
): Rule[] {
  const { spec, previous, plan, parent, run, transform } = context;
  return createAntiAffinityRules(
    context.nameOf("masters"),
    {
      site,
      clusterName: spec.name,
      masters: spec.antiAffinity ? masters.map(({ record, vm }) => ({ pool: poolOf(spec, record), vm })) : [],
      releases,
      suffix: plan.roster.cluster.isInherited ? run.apply(seriesOf) : undefined,
      existing: previous.rules,
      transform: transform.antiAffinityRule,
    },
    { parent, deletedWith: context.retainedWith },
  );
}
