import { type CaKeys, readCaKeys } from "../clients/vault/index.js";
import { addonDigests } from "../config/addon-files.js";
import { refuseEmptyKeys } from "../config/empty.js";
import { InputError, type Problem } from "../model/errors.js";
import type { Change, Plan, WatchRequest } from "../model/plan.js";
import type { Boot, NodeRecord } from "../model/roster.js";
import type { Spec } from "../model/spec.js";
import {
  bootOf,
  Codebook,
  groupOf,
  ledgerOf,
  networkOf,
  planCluster,
  poolOf,
  riskOf,
  templateOf,
} from "../plan/index.js";
import { SUCCESSOR } from "../state/names.js";
import type { AddonSurvey } from "./addon-survey.js";
import { isCurrent, type Previous, type StoredMachine } from "./previous.js";
import { findRetiring, findVanished, warnOfDeletedRule } from "./vanished.js";
import {
  checkMachine,
  findUnlisted,
  NOTHING_UNLISTED,
  retaggingOf,
  type Site,
  type Template,
  type Unlisted,
} from "./vsphere/index.js";
import type { MachineArgs } from "./vsphere/machine.js";

export interface PlannedMachine {
  needs: Omit<MachineArgs, "extraConfig" | "macAddresses" | "transform">;
  /** What its resource name has after the node's. */
  suffix: string;
  /** What it would be cloned with today. */
  boot: Boot;
}

/** All that a run decides, gathered before it registers anything, so that a refusal touches nothing. */
export interface Survey extends Omit<AddonSurvey, "warnings"> {
  spec: Spec;
  previous: Previous;
  plan: Plan;
  ledger: string[];
  authorities: CaKeys;
  machines: Map<string, PlannedMachine>;
  /** Nodes whose VM is cloned anew in this run, in place of an earlier one. */
  replaced: Set<string>;
  /** Nodes whose VM reboots for another CPU count or memory size, after an edit or after drift. */
  resized: Set<string>;
  /** VMs that leave drover's care in this run without a delete: they have vanished, or their pool is lost. */
  retiring: StoredMachine[];
  /** The tags and custom attributes that this run takes off the VMs. */
  unlisted: Unlisted;
}

export async function survey(
  spec: Spec,
  previous: Previous,
  site: Site,
  { warnings, ...addons }: AddonSurvey,
  restore: boolean,
  watchRequest?: WatchRequest,
): Promise<Survey> {
  // A master that was never trusted can't have been initialised.
  const trusted = previous.roster?.nodes.some(
    ({ name, role }) => role === "master" && previous.nodes.get(name)?.hostKey,
  );
  const ledger = ledgerOf(spec, previous.roster, previous.ledger);
  const facts = {
    restore,
    watchRequest,
    neverInitialised: !trusted && !previous.roster?.cluster.identity,
    applied: previous.spec,
    ledger,
    addonFiles: addons.heldAddons ? undefined : addonDigests(addons.addons),
  };
  // A first plan refuses what it can without vCenter, and says which templates are in use.
  const names = new Set(
    planCluster(spec, previous.roster, facts).roster.nodes.map((node) => templateOf(spec, node)),
  );
  const [authorities, found] = await Promise.all([
    readCaKeys(spec.environment.vault),
    Promise.all([...names].map(async (name) => [name, await site.template(name)] as const)),
  ]);
  const ids = Object.fromEntries(
    found.flatMap(([name, template]) => (template ? [[name, template.id]] : [])),
  );
  const plan = planCluster(spec, previous.roster, { ...facts, templates: ids });
  refuseEmptyKeys(spec, previous.roster, plan);

  const replaced = plan.roster.nodes.filter(
    (node) =>
      previous.nodes.has(node.name) && !isCurrent(previous.nodes.get(node.name)?.machine?.state, node),
  );
  const resized = plan.roster.nodes.filter((node) => {
    const vm = previous.nodes.get(node.name)?.machine?.state;
    return vm && isCurrent(vm, node) && (vm.cpus !== node.cpus || vm.memoryMiB !== node.memoryMiB);
  });
  const retiring = await findRetiring(plan, [...plan.departing, ...replaced], previous, site);
  warnOfDeletedRule(plan, replaced, previous);
  const vanished = await findVanished(plan, previous, retiring, site);
  if (vanished.length > 0) plan.vanished = vanished;
  plan.warnings.push(...warnings);
  plan.addonFiles = addons.addonFiles;
  plan.changes = withUnfinished(plan, replaced, previous);
  const left = previous.finished ? NOTHING_UNLISTED : previous.unlisted;
  const unlisted = await findUnlisted(site, previous.spec?.environment, left);
  const machines = await planMachines(
    { spec, previous, plan, retiring, ledger, unlisted },
    site,
    new Map(found),
  );
  return {
    spec,
    previous,
    plan,
    ledger,
    authorities,
    ...addons,
    machines,
    replaced: new Set(replaced.map(({ name }) => name)),
    resized: new Set(resized.map(({ name }) => name)),
    retiring,
    unlisted,
  };
}

/** The plan compares records. Only the state shows a replacement that is still to do, or a VM that went. */
function withUnfinished(
  { changes, roster, vanished = [] }: Plan,
  replaced: NodeRecord[],
  { nodes }: Previous,
): Change[] {
  const announced = new Set(changes.filter(({ action }) => action === "replace").map(({ node }) => node));
  const extra = [...new Set([...replaced, ...roster.nodes.filter(({ name }) => vanished.includes(name))])]
    .filter(({ name }) => !announced.has(name))
    .map((node): Change => {
      const reason =
        nodes.get(node.name)?.machine && !vanished.includes(node.name)
          ? "an earlier run left its replacement undone"
          : "its VM is gone";
      return { node: node.name, action: "replace", risk: riskOf("replace", node), reason };
    });
  return [...changes.filter(({ node }) => !extra.some((change) => change.node === node)), ...extra];
}

async function planMachines(
  {
    spec,
    previous,
    plan,
    retiring,
    ledger,
    unlisted,
  }: Pick<Survey, "spec" | "previous" | "plan" | "retiring" | "ledger" | "unlisted">,
  site: Site,
  templates: Map<string, Template | undefined>,
): Promise<Map<string, PlannedMachine>> {
  const machines = new Map<string, PlannedMachine>();
  const problems: Problem[] = [];
  const codebook = new Codebook(spec, ledger);
  const checks = plan.roster.nodes.map(async (record) => {
    const stored = previous.nodes.get(record.name)?.machine;
    const isRetiring = stored !== undefined && retiring.includes(stored);
    const needs: PlannedMachine["needs"] = {
      site,
      record,
      group: groupOf(spec, record),
      pool: poolOf(spec, record),
      network: networkOf(spec, record),
      template: templates.get(templateOf(spec, record)),
      existing: isRetiring ? undefined : stored?.state,
    };
    const kept = new RegExp(`${SUCCESSOR}\\d+$`).exec(stored?.resourceName ?? "")?.[0] ?? "";
    const suffix = isRetiring ? `${SUCCESSOR}${record.generation}` : kept;
    const boot = codebook.concealBoot(bootOf(spec, record, plan.roster.cluster.templates), record.group);
    machines.set(record.name, { needs, suffix, boot });
    try {
      await site.resolve(needs);
      checkMachine(needs);
      if (needs.existing && isCurrent(needs.existing, record))
        needs.retagging = await retaggingOf(site, needs.existing, unlisted);
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      problems.push(...error.problems);
    }
  });
  await Promise.all(checks);
  if (problems.length === 0) return machines;
  // Many nodes share one mistake.
  throw new InputError([
    ...new Map(problems.reverse().map((problem) => [problem.key ?? problem.message, problem])).values(),
  ]);
}
