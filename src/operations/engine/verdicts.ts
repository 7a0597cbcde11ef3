/** Reads what the program's Clusters have told the CLI in one run. */
import { existsSync, readFileSync } from "node:fs";
import type { Problem } from "../../model/errors.js";
import type { Plan } from "../../model/plan.js";
import type { ClusterRef, ObjectChange, Verdict } from "../../model/verdict.js";

export interface PlannedCluster extends ClusterRef {
  plan: Plan;
}

export interface Verdicts {
  /** Those that have not refused since. */
  planned: PlannedCluster[];
  problems: Problem[];
  objects: ObjectChange[];
}

export function readVerdicts(file: string): Verdicts {
  // A line that was cut off has no end.
  const lines = existsSync(file) ? readFileSync(file, "utf8").split("\n").slice(0, -1) : [];
  const verdicts = lines.map((line): Verdict => JSON.parse(line));
  const refusals = verdicts.filter((each) => "problems" in each);
  return {
    planned: verdicts
      .flatMap((each) => ("plan" in each ? [{ ...each.cluster, plan: each.plan }] : []))
      .filter(({ resource }) => !refusals.some((each) => each.resource === resource)),
    problems: refusals.flatMap(({ problems }) => problems),
    objects: verdicts.flatMap((each) => ("objects" in each ? each.objects : [])),
  };
}
