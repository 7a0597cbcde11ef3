/**
 * A rule that has lost a VM may be beyond editing. So it goes before the first of its VMs is replaced, and comes back
 * after the last.
 *
 * If the rule were replaced with its VMs, the engine would delete it a second time after a run that failed, and vCenter
 * knows no such rule. A program can't see that the state's rule is deleted already. So the rule is replaced with its
 * *release*, a command that runs nothing, and whose trigger names the rule that it last had deleted. While the state
 * still holds that rule, the trigger stays the same.
 */
import { Command } from "@pulumi/command/local/command.js";
import type * as pulumi from "@pulumi/pulumi";
import { digestOf } from "../../model/digest.js";
import type { Pool } from "../../model/environment.js";
import { Rule, type RuleArgs, type Transform, type VirtualMachine } from "./resources.js";
import type { Site } from "./site.js";

export interface RuleSite {
  site: Site;
  clusterName: string;
  /** The outputs of the stack's resources of type `RULE_TYPE`. Other clusters' rules may be among them. */
  existing?: Record<string, unknown>[];
}

export interface ReleasesArgs extends RuleSite {
  /** The masters that a rule is to keep apart. */
  masters: { pool: string; isReplaced: boolean }[];
  /** The trigger of each release in the state, by its resource name. */
  stored: ReadonlyMap<string, string>;
}

export interface RulesArgs extends RuleSite {
  masters: { pool: Pool; vm: VirtualMachine }[];
  /** By pool. */
  releases: ReadonlyMap<string, Command>;
  /** Put after a new rule's name. vCenter may still have the rule of a stack that was lost, under the plain one. */
  suffix?: pulumi.Output<string>;
  transform?: Transform<RuleArgs>;
}

function rulesOf({
  site,
  clusterName,
  existing = [],
}: RuleSite): { pool: Pool; name: string; outputs?: Record<string, unknown> }[] {
  return site.environment.pools
    .filter(({ type }) => type === "cluster")
    .map((pool) => {
      const name = `${clusterName} masters in ${pool.name.split("/").at(-1)}`;
      const outputs = existing.find((each) => String(each.name).replace(/ \([\da-f]{8}\)$/, "") === name);
      return { pool, name, outputs };
    });
}

/** By pool. No master's VM may be replaced before these. One that is in the state stays, so that no preview shows its delete. */
export function createRuleReleases(
  namePrefix: string,
  args: ReleasesArgs,
  optsOf: () => pulumi.CustomResourceOptions,
): Map<string, Command> {
  const releases = new Map<string, Command>();
  for (const { pool, outputs } of rulesOf(args)) {
    const name = `${namePrefix}${pool.name}`;
    const masters = args.masters.filter((master) => master.pool === pool.name);
    if (masters.length < 2 && !args.stored.has(name)) continue;
    const rule =
      outputs &&
      masters.some(({ isReplaced }) => isReplaced) &&
      digestOf([outputs.id, outputs.virtualMachineIds]);
    const triggers = [rule || (args.stored.get(name) ?? "none")];
    releases.set(pool.name, new Command(name, { triggers }, { ...optsOf(), deleteBeforeReplace: true }));
  }
  return releases;
}

/** One rule for each compute cluster that holds two masters or more. */
export function createAntiAffinityRules(
  namePrefix: string,
  args: RulesArgs,
  opts: pulumi.CustomResourceOptions = {},
): Rule[] {
  const { site, masters, releases, suffix, transform } = args;
  const rules: Rule[] = [];
  for (const { pool, name, outputs } of rulesOf(args)) {
    const resourceName = `${namePrefix}-${pool.name}`;
    if (pool.lost) {
      if (outputs) retireRule(resourceName, outputs as unknown as RuleArgs, opts);
      continue;
    }
    const vms = masters.filter((master) => master.pool.name === pool.name).map(({ vm }) => vm);
    if (vms.length < 2) continue;
    const ruleArgs: RuleArgs = {
      name: (outputs?.name as string | undefined) ?? suffix?.apply((text) => `${name} (${text})`) ?? name,
      computeClusterId: site.compute(pool).then(({ id }) => id),
      virtualMachineIds: vms.map((vm) => vm.id),
    };
    const release = releases.get(pool.name);
    const options = {
      ...opts,
      ...(release && { replaceWith: [release], dependsOn: [release] }),
      deleteBeforeReplace: true,
    };
    transform?.(ruleArgs, options);
    rules.push(new Rule(resourceName, ruleArgs, options));
  }
  return rules;
}

/** A lost compute cluster may refuse the delete, so its rule stays in state, marked never to be deleted. */
function retireRule(resourceName: string, stored: RuleArgs, opts: pulumi.CustomResourceOptions): void {
  const { name, computeClusterId, virtualMachineIds } = stored;
  const ignoreChanges = ["name", "computeClusterId", "virtualMachineIds", "enabled", "mandatory"];
  const options = { ...opts, retainOnDelete: true, ignoreChanges };
  new Rule(resourceName, { name, computeClusterId, virtualMachineIds }, options);
}
