import type { StackResult, StackStatus } from "../../operations/fleet/index.js";
import { printable } from "../../operations/review/report.js";
import { reviewText } from "./review.js";
import { paint } from "./style.js";
import { tableLines } from "./table.js";

function firstLine(message: string): string {
  return message.split("\n")[0] ?? "";
}

function detailOf({ outcome, message, review, steps = [] }: StackResult): string[] {
  if (outcome === "failed") return message.split("\n").map(printable);
  if (review && review.risk !== "none") return reviewText(review, process.stdout).trimEnd().split("\n");
  return tableLines(
    undefined,
    steps.map(({ op, name, type }) => [op, name, type]),
  );
}

/** The summary comes last, where a terminal leaves it in view. */
export function resultsText(results: StackResult[]): string {
  const details = results.flatMap((result) => {
    const lines = detailOf(result).map((line) => `  ${line}`);
    return lines.length > 0 ? [[paint("bold", result.name, process.stdout), ...lines]] : [];
  });
  const rows = results.map(({ name, outcome, message }) => [name, outcome, firstLine(message)]);
  return [...details, tableLines(["Stack", "Outcome", "Message"], rows)]
    .map((lines) => lines.join("\n"))
    .join("\n\n");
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
