import fc from "fast-check";
import { marked } from "marked";
import { describe, expect, it } from "vitest";
import { reviewText } from "../../src/cli/print/review.js";
import { renderMarkdown } from "../../src/operations/review/markdown.js";
import { printable } from "../../src/operations/review/report.js";
import type { Review } from "../../src/operations/review/review.js";

const SYNTAX = [
  ..."\\`*_[]()<>|~&#$:!@-+=. \n\r\t1a",
  "```",
  "<b>",
  "<!--",
  "&amp;",
  "www.a.test",
  "https://a.test",
  "a@b.test",
  "\u001b[2J",
  "\u202e",
];
const texts = fc
  .oneof(
    fc.array(fc.constantFrom(...SYNTAX)).map((parts) => parts.join("")),
    fc.string({ unit: "binary" }),
  )
  .filter((text) => printable(text).trim() !== "");

function reviewWith(text: string): Review {
  const changes = [{ node: "n", action: "update", risk: "low", reason: text, steps: [] }] as const;
  return {
    operation: "up",
    cluster: text,
    risk: "low",
    changes: [...changes],
    resources: [],
    behind: [],
    warnings: [text],
  };
}

/** What a reader sees. Any token but plain text means that the input became markup. */
function shown(tokens): string {
  expect(tokens.map(({ type }) => type).filter((type) => type !== "text" && type !== "escape")).toEqual([]);
  return tokens
    .map(({ raw, type }) => (type === "escape" ? raw.slice(1) : raw.replace(/&#8203;|\u200b/g, "")))
    .join("");
}

describe("users' text in a review", () => {
  it("stays text in a Markdown heading, table cell and list item", () => {
    fc.assert(
      fc.property(texts, (text) => {
        const blocks = marked.lexer(renderMarkdown(reviewWith(text))).filter(({ type }) => type !== "space");
        expect(blocks.map(({ type }) => type)).toEqual(["heading", "heading", "table", "heading", "list"]);
        const [title, , table, , list] = blocks;
        const wanted = printable(text).trim().replaceAll("\u200b", "");
        expect(shown(title.tokens)).toContain(wanted);
        expect(table.rows.map((row) => row.map((cell) => shown(cell.tokens)))).toEqual([
          ["n", "update", "low", wanted],
        ]);
        expect(list.items.map(({ tokens }) => tokens.map(({ type }) => type))).toEqual([["text"]]);
        expect(shown(list.items[0].tokens[0].tokens)).toBe(wanted);
      }),
      { numRuns: 1000, seed: 6 },
    );
  });

  it("is escaped only where Markdown needs that", () => {
    const plain = "kubelet.max_pods: 110 -> 200 (was 1 < 2), now & later!";
    expect(renderMarkdown(reviewWith(plain))).toContain(`| ${plain} |`);
  });

  it("mentions nobody", () => {
    expect(renderMarkdown(reviewWith("ask @admins about #12"))).not.toMatch(/@admins|#12/);
  });

  it("adds no line and no control sequence to a terminal", () => {
    const lines = (text: string) =>
      reviewText(reviewWith(text), { isTTY: false } as NodeJS.WriteStream).split("\n");
    fc.assert(
      fc.property(texts, (text) => {
        expect(lines(text)).toHaveLength(lines("a").length);
        expect(lines(text).join("")).not.toMatch(/\p{Cc}/u);
      }),
      { seed: 6 },
    );
  });
});
