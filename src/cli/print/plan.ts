import { groupBy } from "../../model/lookup.js";
import type { Change, Edit, Plan } from "../../model/plan.js";
import type { Roster } from "../../model/roster.js";
import { changeTable, type Section, spreadTable } from "../../operations/review/report.js";
import type { Review } from "../../operations/review/review.js";
import { describeMemory } from "../../plan/keys/nodes.js";
import { tableLines } from "./table.js";

export type PlanJson = Roster &
  Pick<Plan, "changes" | "secondRun" | "edits" | "behind" | "warnings"> &
  Pick<Review, "risk" | "spread">;

/** The roster's own fields are at the top level, so that the printed plan can also be given as `--roster`. */
export function planJson(
  { roster, changes, secondRun, edits, behind, warnings }: Plan,
  { risk, spread }: Review,
): PlanJson {
  return { ...roster, changes, secondRun, edits, behind, warnings, risk, spread };
}

function table({ head, rows }: Omit<Section, "title">): string {
  return tableLines(head, rows).join("\n");
}

function nodeTable({ nodes }: Roster): string {
  return table({
    head: ["Node", "Role", "Group", "Pool", "Address", "CPUs", "Memory"],
    rows: nodes.map(({ name, role, group, pool, address, cpus, memoryMiB }) => [
      name,
      role,
      group,
      pool,
      address,
      String(cpus),
      describeMemory(memoryMiB),
    ]),
  });
}

function editBlocks(edits: Edit[]): string[] {
  const rows = edits.map(({ reason, risk }) => [reason, risk]);
  return rows.length > 0 ? [table({ head: ["Setting", "Risk"], rows })] : [];
}

function changeBlocks(changes: Change[]): string[] {
  if (changes.length === 0) return [];
  const counts = [...groupBy(changes, ({ action }) => action)].map(
    ([action, { length }]) => `${length} to ${action}`,
  );
  return [table(changeTable(changes)), `${counts.join(", ")}.`];
}

/** All of a plan but its warnings, which belong on stderr. */
export function planText({ roster, edits }: Plan, { spread, changes, behind }: Review): string {
  const lagging = [
    ...groupBy(behind, ({ keys, until }) => `${keys.join(", ")}, until ${until ? "restarted" : "rolled"}`),
  ].map(([what, nodes]) => `Behind on ${what}: ${nodes.map(({ node }) => node).join(", ")}`);
  const blocks = [...changeBlocks(changes), ...editBlocks(edits)];
  if (blocks.length === 0) blocks.push("No changes.");
  return [nodeTable(roster), table(spreadTable(spread)), ...blocks, ...lagging].join("\n\n");
}
