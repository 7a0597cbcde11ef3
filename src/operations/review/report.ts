import { groupBy } from "../../model/lookup.js";
import type { Change } from "../../model/plan.js";
import { highestRisk } from "../../model/plan.js";
import type { FailureDomain, Spread } from "../../plan/index.js";
import { describeMemory } from "../../plan/keys/nodes.js";
import type { ResourceChange } from "./resources.js";
import type { Review } from "./review.js";
import { isOurs } from "./steps.js";

/** A table or a list. Every string in it is plain text, which each format escapes in its own way. */
export interface Section {
  title: string;
  head?: string[];
  rows: string[][];
}

export interface Report {
  summary: string;
  sections: Section[];
}

function count(number: number, noun: string): string {
  return `${number} ${noun}${number === 1 ? "" : "s"}`;
}

/** flannel's objects all have one name, and are one row for each action. */
function folded(resources: ResourceChange[]): ResourceChange[] {
  const groups = groupBy(resources, (row) =>
    row.name === "flannel" && isOurs(row) ? `${row.op} ${row.retained}` : `${resources.indexOf(row)}`,
  );
  return [...groups.values()].flatMap(([first, ...rest]) => {
    if (!first || rest.length === 0) return first ?? [];
    const risk = highestRisk([first, ...rest].map((row) => row.risk)) ?? first.risk;
    return { ...first, risk, type: `the pod network's ${rest.length + 1} objects` };
  });
}

export function resourceTable(resources: ResourceChange[]): Section {
  const hasFields = resources.some(({ fields }) => fields?.length);
  const rows = folded(resources).map(({ risk, op, retained, name, type, fields = [] }) => [
    name,
    retained ? "forget" : op,
    risk,
    type,
    ...(hasFields ? [fields.join(", ")] : []),
  ]);
  return {
    title: "Other resources",
    head: ["Resource", "Action", "Risk", "Type", ...(hasFields ? ["What"] : [])],
    rows,
  };
}

function summaryOf({ operation, cluster, risk, changes, resources, secondRun }: Review): string {
  if (risk === "none") return `${cluster}: ${operation === "destroy" ? "nothing to destroy" : "no changes"}`;
  const parts = (["delete", "replace", "restart", "update", "create"] as const).flatMap((action) => {
    const nodes = changes.filter((change) => change.action === action).length;
    return nodes > 0 ? [`${action} ${count(nodes, "node")}`] : [];
  });
  if (resources.length > 0) parts.push(count(folded(resources).length, "other change"));
  if (secondRun) parts.push(`then delete ${count(secondRun.length, "node")}`);
  return `${cluster}: ${risk} risk${operation === "up" ? "" : ` (${operation})`}: ${parts.join(", ")}`;
}

/** A reason states short values itself. Longer ones follow it. */
function reasonOf({ reason, values = {} }: Change): string {
  const untold = Object.entries(values).filter(([, { before, after }]) =>
    [before, after].some((value) => value && !reason.includes(value)),
  );
  const pairs = untold.map(
    ([key, { before, after }]) => `${key} ${before ?? "(none)"} -> ${after ?? "(none)"}`,
  );
  return [reason, ...pairs].join("; ");
}

function spreadRows(spread: Spread): string[][] {
  const percent = (share: number): string => `${Math.round(share * 100)}%`;
  const row = (
    kind: string,
    { name, masters, workers, cpus, memoryMiB, ifLost }: FailureDomain,
  ): string[] => [
    `${kind} ${name}`,
    String(masters),
    String(workers),
    `${cpus} CPUs, ${describeMemory(memoryMiB)}`,
    `${ifLost.keepsQuorum ? "quorum holds" : "QUORUM LOST"} (${ifLost.mastersLeft} of ${spread.masters}), ` +
      `${percent(ifLost.cpuLeft)} CPU and ${percent(ifLost.memoryLeft)} memory left`,
  ];
  return [...spread.pools.map((pool) => row("pool", pool)), ...spread.zones.map((zone) => row("zone", zone))];
}

export function changeTable(changes: Change[]): Section {
  const rows = changes.map((change) => [change.node, change.action, change.risk, reasonOf(change)]);
  return { title: "Nodes", head: ["Node", "Action", "Risk", "Why"], rows };
}

export function spreadTable(spread: Spread | undefined): Section {
  const head = ["Where", "Masters", "Workers", "Capacity", "If it is lost"];
  return { title: "Spread afterwards", head, rows: spread ? spreadRows(spread) : [] };
}

export function reportOf(review: Review): Report {
  const { changes, resources, spread, behind, warnings, drift } = review;
  const drifted = drift?.map(({ name, type, gone, changed }) => [
    `${name} (${type.split(":").at(-1)}) ${gone ? "is gone" : `has another ${changed.join(", ")}`}`,
  ]);
  const behindUntil = (event: "restart" | undefined): string[][] =>
    behind.filter(({ until }) => until === event).map(({ node, keys }) => [`${node}: ${keys.join(", ")}`]);
  const sections: Section[] = [
    { title: "Drift", rows: drifted?.length === 0 ? [["none"]] : (drifted ?? []) },
    changeTable(changes),
    { ...changeTable(review.secondRun ?? []), title: "Nodes, in a second run" },
    resourceTable(resources),
    spreadTable(spread),
    { title: "Behind, until rolled", rows: behindUntil(undefined) },
    { title: "Behind, until restarted", rows: behindUntil("restart") },
    { title: "Warnings", rows: warnings.map((warning) => [warning]) },
  ];
  return { summary: summaryOf(review), sections: sections.filter(({ rows }) => rows.length > 0) };
}

/** One line with nothing in it that a terminal obeys or that turns the text around. */
export function printable(text: string): string {
  return text.replace(/[\p{Cc}\p{Zl}\p{Zp}\u202a-\u202e\u2066-\u2069]+/gu, " ");
}
