/** Reads the state and plans a run, as src/components/survey.ts does. */
import { findGone } from "../../src/components/observe.js";
import type { Site as VCenter } from "../../src/components/vsphere/index.js";
import type { ClusterSight } from "../../src/model/sight.js";
import type { Spec } from "../../src/model/spec.js";
import { ledgerOf, planRun } from "../../src/plan/index.js";
import type { Beginning } from "../../src/state/attempt.js";
import { readPrevious } from "../../src/state/previous.js";
import type { Engine } from "./engine.js";
import type { Site } from "./site.js";

/** The decisions under test. A test may wrap them, to plant a fault. */
export const DROVER = { planRun, readPrevious };
export type Drover = typeof DROVER;

export interface World {
  site: Site;
  engine: Engine;
}

export interface Survey extends Beginning {
  ledger: string[];
  restore: boolean;
}

function sightOf(site: Site): ClusterSight | undefined {
  const nodes = [...site.nodes].map(([name, { isCordoned: cordoned, isAvoided: avoided = false, parts }]) => {
    const ready = site.isReady(site.vms.get(name));
    return [
      name,
      { name, ready, cordoned, cordonedByDrover: cordoned, avoided, hasRole: parts.labels !== undefined },
    ] as const;
  });
  const missingBuiltins = site.shared.builtins === undefined ? (["CoreDNS"] as const) : [];
  return site.hasApi() ? { nodes: new Map(nodes), missingBuiltins: [...missingBuiltins] } : undefined;
}

export async function survey(
  drover: Drover,
  { site, engine }: World,
  spec: Spec,
  restore = false,
): Promise<Survey> {
  const previous = drover.readPrevious(engine.resources);
  const ledger = ledgerOf(spec, previous.roster, previous.ledger);
  const facts = { ledger, restore, sight: !restore && previous.settled ? sightOf(site) : undefined };
  const first = drover.planRun(spec, previous, facts);
  const hasMachine = async (id: string) => [...site.vms.values()].some((vm) => vm.id === id);
  const gone = await findGone(first, previous, { hasMachine } as VCenter);
  const plan = gone.length > 0 ? drover.planRun(spec, previous, { ...facts, gone }) : first;
  return { spec, previous, plan, ledger, restore };
}
