import type { StackResult, StackStatus } from "../../operations/fleet/index.js";
import { escapeMarkdown, renderMarkdown, sectionLines } from "../../operations/review/markdown.js";
import { printable, resourceTable, type Section } from "../../operations/review/report.js";
import { rowsOfSteps } from "../../operations/review/resources.js";
import { reviewText } from "./review.js";
import { paint } from "./style.js";
import { tableLines } from "./table.js";

function firstLine(message: string): string {
  return message.split("\n")[0] ?? "";
}

function detailOf({ outcome, message, review, steps = [] }: StackResult): string[] {
  if (outcome === "failed") return message.split("\n").map(printable);
  if (review && review.risk !== "none") return reviewText(review, process.stdout).trimEnd().split("\n");
  const { head, rows } = resourceTable(rowsOfSteps(steps));
  return rows.length > 0 ? tableLines(head, rows) : [];
}

function summaryOf(results: StackResult[]): Section {
  const rows = results.map(({ name, outcome, message }) => [name, outcome, firstLine(message)]);
  return { title: "Stacks", head: ["Stack", "Outcome", "Message"], rows };
}

export function resultsMarkdown(results: StackResult[]): string {
  const details = results.flatMap(({ name, outcome, message, review, steps = [] }) => {
    const table = { ...resourceTable(rowsOfSteps(steps)), title: escapeMarkdown(name) };
    if (outcome === "failed")
      return sectionLines({ title: table.title, rows: message.split("\n").map((line) => [line]) });
    if (review && review.risk !== "none") return ["", renderMarkdown(review).trimEnd()];
    return table.rows.length > 0 ? sectionLines(table) : [];
  });
  return [...sectionLines(summaryOf(results)).slice(1), ...details].join("\n");
}

/** The summary comes last, where a terminal leaves it in view. */
export function resultsText(results: StackResult[]): string {
  const details = results.flatMap((result) => {
    const lines = detailOf(result).map((line) => `  ${line}`);
    return lines.length > 0 ? [[paint("bold", result.name, process.stdout), ...lines]] : [];
  });
  const { head, rows } = summaryOf(results);
  return [...details, tableLines(head, rows)].map((lines) => lines.join("\n")).join("\n\n");
}

export function fleetStatusText(stacks: StackStatus[]): string {
  const time = (iso?: string): string => iso?.replace(/\.\d+Z$/, "Z") ?? "-";
  const rows = stacks.map(({ name, status, dropped, generation, startedAt, finishedAt, message }) => [
    name,
    dropped ? `${status},dropped` : status,
    String(generation),
    time(startedAt),
    time(finishedAt),
    firstLine(message),
  ]);
  return tableLines(["Stack", "Status", "Generation", "Started", "Finished", "Message"], rows).join("\n");
}
