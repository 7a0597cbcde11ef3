import { readFileSync, realpathSync, statSync } from "node:fs";
import { isDeepStrictEqual } from "node:util";
import { getBOMEncoding } from "@exodus/bytes/encoding-lite.js";
import { writeAtomically } from "../files/atomic.js";
import { InputError } from "../model/errors.js";
import type { StackText } from "../model/stack-text.js";
import { refusal } from "./origin.js";
import { type ClusterKeys, clusterSchema } from "./schema/cluster.js";
import { sealSecrets } from "./secrets.js";
import { parseSource } from "./source.js";
import { isMap } from "./spelling.js";
import { matches, nameOf, type PathKey, splice, type Value } from "./splice.js";
import { configOf, projectNameFor, stackKeysOf } from "./stack-file.js";
import { readTextFile } from "./text-file.js";
import { validate } from "./validate.js";

/** A key below `cluster`, and its new value. */
export type Assignment = [path: PathKey[], value: Value];

export function readStackText(file: string): StackText {
  return { file, text: readTextFile(file), project: projectNameFor(file) };
}

/** Keeps the file's encoding, byte order mark and mode. The file is whole at every moment. */
export function writeStackText({ file }: StackText, text: string): void {
  const target = realpathSync(file);
  const mark = getBOMEncoding(readFileSync(target));
  const bytes = Buffer.from(mark ? `\uFEFF${text}` : text, mark?.startsWith("utf-16") ? "utf16le" : "utf8");
  writeAtomically(target, mark === "utf-16be" ? bytes.swap16() : bytes, statSync(target).mode);
}

/** Makes the assignments that `decide` asks for, given the cluster's keys as checked and as written. */
export function editCluster(
  stack: StackText,
  decide: (keys: ClusterKeys, written: Record<string, unknown>) => Assignment[],
): string {
  const source = parseSource(stack.text, stack.file);
  const { cluster } = stackKeysOf(source, () => stack.project);
  const reading = { problems: [], typedAs: () => undefined };
  const written = configOf(source)[cluster];
  const { keys } = validate(clusterSchema, sealSecrets(written), "cluster", reading);
  if (!keys || !isMap(written) || reading.problems.length > 0) {
    throw refusal({ roots: { cluster: { source, path: ["config", cluster] } } }, reading.problems);
  }
  return decide(keys, written).reduce(
    (text, [path, value]) =>
      assign(text, stack.file, [{ exact: "config" }, { exact: cluster }, ...path], value),
    stack.text,
  );
}

/** An anchor or a merge can carry an edit to other keys, so the result is read back and compared. */
function assign(text: string, file: string, path: PathKey[], value: Value): string {
  const edited = splice(text, file, path, value);
  const wanted = withValue(parseSource(text, file).value, path, value);
  if (isDeepStrictEqual(asText(parseSource(edited, file).value), asText(wanted))) return edited;
  const key = ["cluster", ...path.slice(2).map(nameOf)].join(".");
  const message = "can't be edited without changing other keys, which share it through a YAML anchor";
  throw new InputError([
    { file, key, message, remedy: `Set it to ${JSON.stringify(value)} by hand, and run drover up.` },
  ]);
}

function withValue(tree: unknown, [pathKey, ...below]: PathKey[], value: Value): unknown {
  if (pathKey === undefined) return value;
  const map = isMap(tree) ? tree : {};
  const name = Object.keys(map).find((candidate) => matches(pathKey, candidate)) ?? nameOf(pathKey);
  return { ...map, [name]: withValue(map[name], below, value) };
}

/** Turns every number into text before a comparison, because an edit keeps the quotes around a number that had them. */
function asText(tree: unknown): unknown {
  return JSON.parse(JSON.stringify(tree, (_, item) => (typeof item === "number" ? String(item) : item)));
}
