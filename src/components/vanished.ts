import type { Plan } from "../model/plan.js";
import type { NodeRecord } from "../model/roster.js";
import { SEEK_VANISHED } from "../state/names.js";
import type { Previous, StoredMachine } from "./previous.js";
import { isRefreshing } from "./refreshing.js";
import type { Site } from "./vsphere/index.js";

/** The provider fails to delete a VM that is gone or whose host is dead, so it must never be asked to. */
export async function findRetiring(
  plan: Plan,
  going: NodeRecord[],
  previous: Previous,
  site: Site,
): Promise<StoredMachine[]> {
  const verdicts = going.map(async (node) => {
    const machine = previous.nodes.get(node.name)?.machine;
    if (!machine) return [];
    if (await site.hasMachine(machine.state.id)) {
      return plan.roster.cluster.abandoned.some(({ serial }) => serial === node.serial) ? [machine] : [];
    }
    if (isRefreshing()) return [];
    // After a failed run it may be one that the engine deleted itself, and would clone again if it were kept.
    if (previous.finished) return [machine];
    if (!process.env[SEEK_VANISHED])
      plan.warnings.push(
        `The VM of ${node.name} is gone. If its delete fails for that, run again with --refresh.`,
      );
    return [];
  });
  return (await Promise.all(verdicts)).flat();
}

/** Only the state's own marks, which a program can't read, say whether a rule has been deleted already. */
export function warnOfDeletedRule(plan: Plan, replaced: NodeRecord[], previous: Previous): void {
  if (previous.finished || previous.rules.length === 0 || process.env[SEEK_VANISHED]) return;
  if (replaced.some(({ role }) => role === "master"))
    plan.warnings.push(
      "The last run may have deleted the masters' anti-affinity rule. If its delete now fails, run `drover up`.",
    );
}

/** The nodes whose VM the state must forget before the run. It costs a look-up each, so it is done on request. */
export async function findVanished(
  { roster, departing }: Plan,
  previous: Previous,
  retiring: StoredMachine[],
  site: Site,
): Promise<string[]> {
  if (!process.env[SEEK_VANISHED]) return [];
  const verdicts = [...roster.nodes, ...departing].map(async ({ name }) => {
    const machine = previous.nodes.get(name)?.machine;
    return !machine || retiring.includes(machine) || (await site.hasMachine(machine.state.id)) ? [] : [name];
  });
  return (await Promise.all(verdicts)).flat();
}
