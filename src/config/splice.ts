import {
  isAlias,
  isCollection,
  isMap,
  isScalar,
  isSeq,
  type Node,
  type Pair,
  type YAMLMap,
  type YAMLSeq,
} from "yaml";
import { parseYaml } from "./source.js";
import { fold } from "./spelling.js";

/** A key of the schema, which matches in any spelling, or one that matches to the letter. */
export type PathKey = string | { exact: string };
export type Value = string | number | string[] | { [key: string]: Value };

export function nameOf(pathKey: PathKey): string {
  return typeof pathKey === "string" ? pathKey : pathKey.exact;
}

export function matches(pathKey: PathKey, name: string): boolean {
  return typeof pathKey === "string" ? fold(pathKey) === fold(name) : pathKey.exact === name;
}

/**
 * Sets one value by changing the fewest characters, since printing the document anew would lose its
 * layout. A list that is already there is taken to be the start of `value`, and is added to.
 */
export function splice(text: string, file: string, path: PathKey[], value: Value): string {
  const root = parseYaml(text, file).contents;
  if (!isMap(root)) return text;
  const page = { text, json: root.flow === true, newline: text.includes("\r\n") ? "\r\n" : "\n" };
  return setIn(page, root, path, value);
}

interface Page {
  text: string;
  json: boolean;
  newline: string;
}

function setIn(page: Page, map: YAMLMap, [pathKey = "", ...below]: PathKey[], value: Value): string {
  const pair = map.items.find(({ key }) => isScalar(key) && matches(pathKey, key.source ?? ""));
  const nested = below.reduceRight<Value>((inner, outer) => ({ [nameOf(outer)]: inner }), value);
  if (!pair) return append(page, map, [`${render(page, nameOf(pathKey))}: ${render(page, nested)}`]);

  const old = pair.value as Node | null;
  if (below.length > 0 && isMap(old)) return setIn(page, old, below, value);
  if (Array.isArray(value) && isSeq(old)) {
    const added = value.slice(old.items.length).map((item) => `${old.flow ? "" : "- "}${render(page, item)}`);
    return append(page, old, added);
  }
  const [start = 0, rangeEnd = 0] = old?.range ?? [];
  const end = start + page.text.slice(start, rangeEnd).trimEnd().length;
  if (start === end) {
    const colon = page.text.indexOf(":", endOf(pair.key)) + 1;
    return replace(page, colon, colon, ` ${render(page, nested)}`);
  }
  // An alias of a map stays in force below the one key that now differs.
  if (below.length > 0 && isAlias(old)) {
    return replace(page, start, end, `{<<: *${old.source}, ${render(page, nested).slice(1)}`);
  }
  const quote = typeof nested === "object" ? "" : (/^["']/.exec(page.text.slice(start))?.[0] ?? "");
  return replace(page, start, end, quote ? `${quote}${nested}${quote}` : render(page, nested));
}

function append(page: Page, collection: YAMLMap | YAMLSeq, items: string[]): string {
  const { text, newline } = page;
  const [start = 0] = collection.range ?? [];
  const last = collection.items.at(-1);
  if (last === undefined) return replace(page, start + 1, start + 1, items.join(", "));
  const end = endOf(last);
  if (collection.flow) {
    const lastStart = ((isMap(collection) ? (last as Pair).key : last) as Node).range?.[0] ?? 0;
    const lead = text.slice(text.lastIndexOf("\n", lastStart) + 1, lastStart);
    const gap = lead.trim() === "" ? newline + lead : " ";
    return replace(page, end, end, items.map((item) => `,${gap}${item}`).join(""));
  }
  const indent = /^ */.exec(text.slice(text.lastIndexOf("\n", start) + 1))?.[0];
  const lineEnd = end - 1 + text.slice(end - 1).search(/\r?\n|$/);
  const at = text.slice(lineEnd - 1, lineEnd + 1) === "\r\n" ? lineEnd - 1 : lineEnd;
  return replace(page, at, at, items.map((item) => newline + indent + item).join(""));
}

/** Where an item's own text ends. A block collection's range also takes in the comments after it. */
function endOf(item: unknown): number {
  if (isCollection(item) && !item.flow) return endOf(item.items.at(-1));
  const { key, value, range } = item as Partial<Pair & Node>;
  if (range) return range[1];
  return value ? endOf(value) : endOf(key);
}

function replace({ text }: Page, start: number, end: number, replacement: string): string {
  return text.slice(0, start) + replacement + text.slice(end);
}

function render(page: Page, value: Value): string {
  if (Array.isArray(value)) return `[${value.map((item) => render(page, item)).join(", ")}]`;
  if (typeof value === "object") {
    const pairs = Object.entries(value).map(([name, item]) => `${render(page, name)}: ${render(page, item)}`);
    return `{${pairs.join(", ")}}`;
  }
  const plain = /^(?!(true|false|null)$)([a-z][\w.-]*|\d+(\.\d+){2,3})$/i.test(String(value));
  return plain && !page.json ? String(value) : JSON.stringify(value);
}
