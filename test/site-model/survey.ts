/** Reads the state and plans a run, as src/components/survey.ts does. */
import { findGone } from "../../src/components/observe.js";
import type { Site as VCenter } from "../../src/components/vsphere/index.js";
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

export async function survey(
  drover: Drover,
  { site, engine }: World,
  spec: Spec,
  restore = false,
): Promise<Survey> {
  const previous = drover.readPrevious(engine.resources);
  const ledger = ledgerOf(spec, previous.roster, previous.ledger);
  const first = drover.planRun(spec, previous, { ledger, restore });
  const hasMachine = async (id: string) => [...site.vms.values()].some((vm) => vm.id === id);
  const gone = await findGone(first, previous, { hasMachine } as VCenter);
  const plan = gone.length > 0 ? drover.planRun(spec, previous, { ledger, restore, gone }) : first;
  return { spec, previous, plan, ledger, restore };
}
