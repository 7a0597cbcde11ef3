import {
  type Document,
  isAlias,
  isMap,
  isScalar,
  isSeq,
  LineCounter,
  type Node,
  parseDocument,
  type Scalar,
  type ScalarTag,
  visit,
} from "yaml";
import { InputError, type Problem } from "../model/errors.js";
import { fold } from "./spelling.js";

/** How many values a file may come to once its aliases are expanded. */
export const MAX_VALUES = 200_000;
const MAX_DEPTH = 64;

export interface Place {
  line: number;
  /** How a number or date was typed, where Pulumi would spell it differently. */
  typed?: string;
  isNull?: boolean;
}

/** A parsed YAML or JSON file. */
export interface Source {
  file: string;
  value: unknown;
  /** By folded, dotted path. */
  places: Map<string, Place>;
}

/** Pulumi's YAML parser reads these spellings as integers, so drover must read them the same way. */
const GO_INTEGERS: ScalarTag = {
  tag: "tag:yaml.org,2002:int",
  default: true,
  test: /^[-+]?(0[0-7]+|\d+(_\d+)+)$/,
  resolve: (text) => Number.parseInt(text.replaceAll("_", ""), /^[-+]?0/.test(text) ? 8 : 10),
};

/** What copying from a web page leaves behind. The parser's own message would not name it. */
const PASTE_MARKS = [
  { pattern: /^```/m, message: "has a Markdown fence", remedy: "Delete the lines that start with ```." },
  { pattern: /(^ *|:)\u00A0/m, message: "has a no-break space", remedy: "Type a plain space in its place." },
];

export function parseYaml(text: string, file: string, lineCounter = new LineCounter()): Document.Parsed {
  const customTags = (tags: unknown[]) => [GO_INTEGERS, ...tags] as ScalarTag[];
  // The library's own check for repeated keys is quadratic.
  const document = parseDocument(text, { lineCounter, customTags, uniqueKeys: false, prettyErrors: false });
  const [error] = document.errors;
  if (!error) return document;
  for (const { pattern, ...problem } of PASTE_MARKS) {
    const at = text.search(pattern);
    if (at >= 0) throw new InputError([{ file, line: lineCounter.linePos(at).line, ...problem }]);
  }
  const message =
    error.code === "MULTIPLE_DOCS"
      ? "holds more than one YAML document"
      : `is not valid YAML: ${error.message}`;
  const remedy =
    "Check the indentation (spaces, not tabs), and quote text that starts with {, *, @ or holds ': '.";
  throw new InputError([{ file, line: lineCounter.linePos(error.pos[0]).line, message, remedy }]);
}

export function parseSource(text: string, file: string): Source {
  const lines = new LineCounter();
  const document = parseYaml(text.replace(/^\uFEFF/, "").replace(/\r\n?/g, "\n"), file, lines);
  const targets = aliasTargets(document);
  const places = new Map<string, Place>();
  const lineOf = (node: unknown): number => lines.linePos((node as Node | null)?.range?.[0] ?? 0).line;
  const refuse = (node: unknown, problem: Pick<Problem, "message" | "remedy">): never => {
    throw new InputError([{ file, line: lineOf(node), ...problem }]);
  };
  let values = 0;

  function read(node: unknown, path: string, line: number, depth: number): unknown {
    if (++values > MAX_VALUES || depth > MAX_DEPTH) refuse(node, TOO_LARGE);
    if (isAlias(node))
      return read(targets.get(node) ?? refuse(node, unknownAlias(node.source)), path, line, depth + 1);
    const typed = isScalar(node) && isRespelled(node) ? node.source : undefined;
    places.set(path, { line, typed, isNull: node === null || (isScalar(node) && node.value === null) });
    if (isSeq(node))
      return node.items.map((item, place) => read(item, `${path}.${place}`, lineOf(item), depth + 1));
    if (!isMap(node)) return isScalar(node) ? node.value : null;

    const nameOf = (key: unknown): string => (isScalar(key) ? (key.source ?? "") : refuse(key, ODD_KEY));
    const merges = node.items.filter(({ key }) => nameOf(key) === "<<");
    const bases = merges.flatMap(({ value }) => (isSeq(value) ? value.items : [value])).reverse();
    const inherited = bases.flatMap((base) => {
      const fields = read(base, path, line, depth + 1);
      return typeof fields === "object" && fields ? Object.entries(fields) : refuse(base, ODD_MERGE);
    });
    const own = new Map<string, unknown>();
    for (const { key, value } of node.items) {
      const name = nameOf(key);
      if (own.has(name)) refuse(key, { message: `${name} is given twice`, remedy: "Keep one of them." });
      if (name !== "<<") own.set(name, read(value, `${path}.${fold(name)}`, lineOf(key), depth + 1));
    }
    return Object.fromEntries([...inherited, ...own]);
  }

  return { file, value: read(document.contents, "", 1, 0), places };
}

function isRespelled({ value, source = "", type }: Scalar): boolean {
  if (typeof value === "number") return source !== String(value);
  return type === "PLAIN" && /^\d{4}-\d\d?-\d\d?/.test(source);
}

/** An alias stands for the last anchor of its name before it. */
function aliasTargets(document: Document): Map<Node, Node | undefined> {
  const anchors = new Map<string, Node>();
  const targets = new Map<Node, Node | undefined>();
  visit(document, {
    Node(_, node) {
      if (isAlias(node)) targets.set(node, anchors.get(node.source));
      else if (node.anchor) anchors.set(node.anchor, node);
    },
  });
  return targets;
}

const TOO_LARGE = {
  message: `has more than ${MAX_VALUES} values or ${MAX_DEPTH} levels once its aliases are expanded`,
  remedy: "Look for an alias that holds itself, or aliases of aliases.",
};
const ODD_KEY = {
  message: "has a key that is not plain text",
  remedy: "Quote text that starts with { or [.",
};
const ODD_MERGE = { message: "<< can only merge a map", remedy: "Give it the alias of a map." };

function unknownAlias(name: string): Pick<Problem, "message" | "remedy"> {
  return {
    message: `the alias *${name} has no anchor before it`,
    remedy: `Add &${name}, or quote the text.`,
  };
}
