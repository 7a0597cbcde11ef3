import { printable, reportOf, type Section } from "./report.js";
import type { Review } from "./review.js";

/**
 * What can begin markup anywhere in a line. An underscore inside a word can't, nor can a `<` before a space. A colon does
 * only in a link's scheme or an emoji's name.
 */
const MARKUP = /[\\`*[|~#$@]|(?<![a-z\d])_|_(?![a-z\d])|<(?! )|&(?=[#\w]+;)|:(?=\/\/|[\w+-]+:)/gi;

/** Text that stays text in a heading, list item or table cell of GitHub's Markdown. */
export function escapeMarkdown(text: string): string {
  return (
    printable(text)
      .trim()
      .replace(MARKUP, "\\$&")
      .replace(/^[-+=>]/, "\\$&")
      .replace(/^(\d+)([.)])(?= |$)/, "$1\\$2")
      .replace(/(www)\./gi, "$1\\.")
      // Mentions and references are found after escapes are undone, so a zero-width space breaks them up.
      .replace(/[@#]/g, "$&&#8203;")
  );
}

export function sectionLines({ title, head, rows }: Section): string[] {
  const row = (cells: string[]): string => `| ${cells.map(escapeMarkdown).join(" | ")} |`;
  const body = head
    ? [row(head), `|${" --- |".repeat(head.length)}`, ...rows.map(row)]
    : rows.map((cells) => `- ${escapeMarkdown(cells.join(" "))}`);
  return ["", `#### ${title}`, "", ...body];
}

/** The review for a pull request. */
export function renderMarkdown(review: Review): string {
  const { summary, sections } = reportOf(review);
  return [`### ${escapeMarkdown(summary)}`, ...sections.flatMap(sectionLines), ""].join("\n");
}
