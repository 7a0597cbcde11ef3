import { RefusedError } from "../../operations/errors.js";
import { renderMarkdown } from "../../operations/review/markdown.js";
import { printable, reportOf } from "../../operations/review/report.js";
import { type Review, reaches } from "../../operations/review/review.js";
import type { FormatFlags, ReviewFlags } from "../options.js";
import { paint, printJson } from "./style.js";
import { tableLines } from "./table.js";

/** The summary comes last, where a terminal leaves it in view. */
export function reviewText(review: Review, stream: NodeJS.WriteStream): string {
  const { summary, sections } = reportOf(review);
  const blocks = sections.map(({ title, head, rows }) =>
    [paint("bold", title, stream), ...tableLines(head, rows, stream).map((line) => `  ${line}`)].join("\n"),
  );
  const verdict = paint(review.risk === "high" ? "red" : "bold", printable(summary), stream);
  return `${[...blocks, verdict].join("\n\n")}\n`;
}

export function printReview(review: Review, { json, markdown }: FormatFlags): void {
  if (json) printJson(review);
  else process.stdout.write(markdown ? renderMarkdown(review) : reviewText(review, process.stdout));
}

export function enforceFailOn({ risk }: Pick<Review, "risk">, { failOn }: ReviewFlags): void {
  if (!failOn || !reaches(risk, failOn)) return;
  throw new RefusedError(
    `the risk is ${risk}, and --fail-on is ${failOn}`,
    "Have the change reviewed, or make a smaller one.",
  );
}
