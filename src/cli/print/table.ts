import { printable } from "../../operations/review/report.js";
import { paint } from "./style.js";

const COLOURS = new Map<string, "red" | "yellow" | "green">([
  ["high", "red"],
  ["medium", "yellow"],
  ["low", "green"],
  ["Ready", "green"],
  ["NotReady", "red"],
  ["missing", "red"],
]);

/** Columns with no rules, so that grep and awk can read them. */
export function tableLines(
  head: string[] | undefined,
  rows: string[][],
  stream = process.stdout as NodeJS.WriteStream,
): string[] {
  const all = [...(head ? [head] : []), ...rows].map((row) => row.map(printable));
  const widths = (all[0] ?? []).map((_, column) =>
    all.reduce((most, row) => Math.max(most, row[column]?.length ?? 0), 0),
  );
  return all.map((row, line) =>
    row
      .map((cell, column) => {
        const gap = column < row.length - 1 ? " ".repeat((widths[column] ?? 0) - cell.length + 2) : "";
        return paint(head && line === 0 ? "dim" : COLOURS.get(cell), cell, stream) + gap;
      })
      .join(""),
  );
}
