import type * as pulumi from "@pulumi/pulumi";
import type { Pool } from "../../model/environment.js";
import { Rule, type RuleArgs, type Transform, type VirtualMachine } from "./resources.js";
import type { Site } from "./site.js";

export interface RulesArgs {
  site: Site;
  clusterName: string;
  masters: { pool: Pool; vm: VirtualMachine }[];
  /** The outputs of the stack's resources of type `RULE_TYPE`. Other clusters' rules may be among them. */
  existing?: Record<string, unknown>[];
  transform?: Transform<RuleArgs>;
}

/** One rule for each compute cluster that holds two masters or more. */
export function createAntiAffinityRules(
  namePrefix: string,
  { site, clusterName, masters, existing = [], transform }: RulesArgs,
  opts: pulumi.CustomResourceOptions = {},
): Rule[] {
  const rules: Rule[] = [];
  for (const pool of site.environment.pools.filter(({ type }) => type === "cluster")) {
    const resourceName = `${namePrefix}-${pool.name}`;
    const name = `${clusterName} masters in ${pool.name.split("/").at(-1)}`;
    if (pool.lost) {
      const stored = existing.find((outputs) => outputs.name === name);
      if (stored) retireRule(resourceName, stored as unknown as RuleArgs, opts);
      continue;
    }
    const vms = masters.filter((master) => master.pool.name === pool.name).map(({ vm }) => vm);
    if (vms.length < 2) continue;
    const args: RuleArgs = {
      name,
      computeClusterId: site.compute(pool).then(({ id }) => id),
      virtualMachineIds: vms.map((vm) => vm.id),
    };
    // A rule that has lost a VM may be beyond editing. So it goes before the first of its VMs is replaced,
    // and comes back after the last. Only the rule waits.
    const options = { ...opts, replaceWith: vms, deleteBeforeReplace: true };
    transform?.(args, options);
    rules.push(new Rule(resourceName, args, options));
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
