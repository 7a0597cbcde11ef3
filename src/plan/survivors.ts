import type { NodeRecord } from "../model/roster.js";
import type { Spec } from "../model/spec.js";
import { bootOf, keysBehind } from "./boot.js";
import { type Cause, differences, recordCauses } from "./changes.js";
import { recordOf } from "./records.js";
import type { RequestPlan } from "./requests.js";

/** What is the same for every node of one run. */
export interface Run {
  spec: Spec;
  templates: Record<string, string>;
  kubernetesVersion: string;
  requests: RequestPlan;
  restore: boolean;
  /** Serials of the nodes whose removal was begun by an earlier run. */
  evicted: Set<number>;
}

export interface Survivor {
  before: NodeRecord;
  record: NodeRecord;
  replaced: boolean;
  causes: Cause[];
  behind: string[];
}

/** Takes a node that stays from its last record to its next. */
export function carryOver(run: Run, before: NodeRecord): Survivor {
  const { spec, requests, restore, kubernetesVersion } = run;
  const today = bootOf(spec, before, run.templates);
  const behind = keysBehind(before.boot, today);
  const replacements = causesOf("replace", {
    "restored from a backup": restore && before.role === "master",
    "replace is requested": requests.replace.has(before.name),
    "roll is requested": requests.roll.has(before.group) && behind.length > 0,
  });
  const rejoins = causesOf("update", {
    "registers with the restored cluster": restore,
    "registers again, since its removal was taken back": run.evicted.has(before.serial),
  });
  const replaced = replacements.length > 0;
  const life = {
    generation: before.generation + Number(replaced),
    epoch: before.epoch + Number(rejoins.length > 0),
    boot: replaced ? today : before.boot,
    kubernetesVersion,
  };
  const record = recordOf(spec, before, life, replaced ? undefined : before);
  const causes = [
    ...replacements,
    ...(replaced ? differences("replace", before.boot, today, behind) : []),
    ...recordCauses(before, record),
    ...rejoins,
    ...causesOf("update", { "renew is requested": requests.renew }),
  ];
  return { before, record, replaced, causes, behind: replaced ? [] : behind };
}

function causesOf(action: Cause["action"], reasons: Record<string, boolean>): Cause[] {
  return Object.entries(reasons).flatMap(([reason, applies]) => (applies ? [{ action, reason }] : []));
}
