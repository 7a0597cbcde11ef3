import type { CaKeys } from "../clients/vault/index.js";
import { addonDigests } from "../config/addon-files.js";
import { refuseEmptyKeys } from "../config/empty.js";
import { Glance } from "../health/glance.js";
import type { Environment } from "../model/environment.js";
import { InputError } from "../model/errors.js";
import type { Facts } from "../model/plan.js";
import type { Spec } from "../model/spec.js";
import { ledgerOf, planRun } from "../plan/index.js";
import type { Beginning } from "../state/attempt.js";
import { NOTHING_UNLISTED, type Unlisted } from "../state/machine.js";
import type { Previous } from "../state/previous.js";
import type { AddonSurvey } from "./addon-survey.js";
import { goneObjectWarnings, livingWarnings } from "./living.js";
import { csiWarnings, type ResolvedMachine, resolveMachines } from "./machines.js";
import { findGone, findTemplates, plainRunWarnings } from "./observe.js";
import { isRefreshing, isReplay } from "./operation.js";
import { outside } from "./outside.js";
import { findUnlisted, type Site } from "./vsphere/index.js";

/** A run's plan and all that was looked up for it. It is whole before anything is registered, so a refusal touches nothing. */
export interface Survey extends Beginning, Omit<AddonSurvey, "warnings"> {
  ledger: string[];
  authorities: CaKeys;
  machines: Map<string, ResolvedMachine>;
  /** The tags and custom attributes that this run takes off the VMs. */
  unlisted: Unlisted;
  /** A Node was seen that is not Ready. */
  hasUnreadyNode: boolean;
}

export async function survey(
  spec: Spec,
  previous: Previous,
  site: Site,
  { warnings, ...addons }: AddonSurvey,
  asked: Pick<Facts, "restore" | "watchRequest" | "recount">,
): Promise<Survey> {
  const ledger = ledgerOf(spec, previous.roster, previous.ledger);
  const facts: Facts = {
    ...asked,
    ledger,
    today: new Date().toISOString().slice(0, 10),
    addonFiles: addons.heldAddons ? undefined : addonDigests(addons.addons),
  };
  // A first plan refuses what it can without vCenter. Each plan says what to look up for the next.
  let plan = planRun(spec, previous, facts);
  // A restore and a run of watch do what was asked of them, and no mending beside it.
  const glance = asked.restore || asked.watchRequest || isReplay() ? undefined : Glance.at(previous);
  const [authorities, templates, sight, goneObjects = []] = await Promise.all([
    outside.readCaKeys(spec.environment.vault),
    findTemplates(spec, plan, site),
    glance?.sight(spec),
    glance?.goneObjects(),
  ]);
  const foreign = (spec.loadBalancer || spec.metrics) && (await glance?.foreignServices(spec));
  if (foreign?.length) throw new InputError(foreign);
  facts.sight = sight;
  facts.templates = Object.fromEntries([...templates].map(([name, { id }]) => [name, id]));
  plan = planRun(spec, previous, facts);
  const gone = isReplay() ? [] : await findGone(plan, previous, site);
  const refreshing = gone.length > 0 && isRefreshing();
  if (gone.length > 0) plan = planRun(spec, previous, { ...facts, gone, refreshing });
  refuseEmptyKeys(spec, previous.roster, plan);
  plan.warnings.push(
    ...(glance ? await livingWarnings(glance, sight, spec, plan) : []),
    ...(sight ? goneObjectWarnings(goneObjects) : []),
    ...plainRunWarnings(plan, refreshing),
    ...(await outside.keepLogin(spec.environment.vault, plan.work)),
    ...warnings,
  );
  if (sight && goneObjects.length > 0) plan.goneObjects = goneObjects;
  plan.addonFiles = addons.addonFiles;

  const left = previous.finished ? NOTHING_UNLISTED : previous.unlisted;
  const unlisted = await findUnlisted(site, previous.spec?.environment, left);
  const machines = await resolveMachines({ spec, previous, plan, ledger, unlisted }, site, templates);
  plan.warnings.push(...csiWarnings(machines), ...keyTypeWarnings(spec.environment, authorities));
  const hasUnreadyNode = [...(sight?.nodes.values() ?? [])].some(({ ready }) => !ready);
  return { spec, previous, plan, ledger, authorities, ...addons, machines, unlisted, hasUnreadyNode };
}

function keyTypeWarnings({ ssh, vault }: Environment, { user }: CaKeys): string[] {
  if (ssh.keyType !== "ecdsa" || !user[0]?.startsWith("ssh-ed25519")) return [];
  return [
    `The CA of ${vault.userMount} is an Ed25519 key, whose logins a node in FIPS mode refuses. Rotate to new mounts, ` +
      "which `drover vault setup` now gives ECDSA keys.",
  ];
}
