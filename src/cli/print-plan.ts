import type { Change, Plan } from "../model/plan.js";
import type { Roster } from "../model/roster.js";
import { describeMemory } from "../plan/changes.js";
import { groupBy } from "../plan/lookup.js";
import { type FailureDomain, spreadOf } from "../plan/spread.js";

export type PlanJson = Roster & Pick<Plan, "changes" | "behind" | "warnings">;

/** The roster's own fields are at the top, so that this is a valid `--roster` too. */
export function planJson({ roster, changes, behind, warnings }: Plan): PlanJson {
  return { ...roster, changes, behind, warnings };
}

/** All of a plan but its warnings, which belong on stderr. */
export function formatPlan(plan: Plan): string {
  const { roster } = plan;
  return [formatNodes(roster), formatSpread(roster), formatChanges(plan.changes), formatBehind(plan.behind)]
    .filter(Boolean)
    .join("\n\n");
}

export function formatNodes({ nodes }: Roster): string {
  return columns([
    ["NODE", "ROLE", "GROUP", "POOL", "ADDRESS", "CPUS", "MEMORY"],
    ...nodes.map((node) => [
      node.name,
      node.role,
      node.group,
      node.pool,
      node.address,
      String(node.cpus),
      describeMemory(node.memoryMiB),
    ]),
  ]);
}

export function formatSpread(roster: Roster): string {
  const { pools, zones } = spreadOf(roster);
  const percent = (share: number): string => `${Math.round(share * 100)}%`;
  const row = (kind: string, { name, masters, workers, ifLost }: FailureDomain): string[] => [
    `${kind} ${name}`,
    String(masters),
    String(workers),
    `${ifLost.keepsQuorum ? "quorum holds" : "quorum is lost"}, ` +
      `${percent(ifLost.cpuLeft)} of CPUs and ${percent(ifLost.memoryLeft)} of memory left`,
  ];
  return columns([
    ["PLACE", "MASTERS", "WORKERS", "IF IT FAILS"],
    ...pools.map((pool) => row("pool", pool)),
    ...zones.map((zone) => row("zone", zone)),
  ]);
}

export function formatChanges(changes: Change[]): string {
  if (changes.length === 0) return "No changes.";
  const counts = [...groupBy(changes, ({ action }) => action)].map(
    ([action, { length }]) => `${length} to ${action}`,
  );
  const rows = changes.map(({ node, action, risk, reason }) => [node, action, risk, reason]);
  return `${columns([["NODE", "ACTION", "RISK", "REASON"], ...rows])}\n\n${counts.join(", ")}.`;
}

export function formatBehind(behind: Plan["behind"]): string {
  return [...groupBy(behind, ({ keys }) => keys.join(", "))]
    .map(([keys, nodes]) => `Behind on ${keys}, until rolled: ${nodes.map(({ node }) => node).join(", ")}`)
    .join("\n");
}

/** Aligned by hand: cli-table3's layout takes quadratic time, and a plan may have 5,000 rows. */
function columns(rows: string[][]): string {
  const widths = (rows[0] ?? []).map((_, place) => Math.max(...rows.map((row) => row[place]?.length ?? 0)));
  return rows
    .map((row) =>
      row
        .map((cell, place) => cell.padEnd(widths[place] ?? 0))
        .join("  ")
        .trimEnd(),
    )
    .join("\n");
}
