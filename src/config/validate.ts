import type { z } from "zod";
import type { Problem } from "../model/errors.js";
import { asWritten } from "./as-written.js";
import { normalize, type Reading } from "./normalize.js";
import { shown } from "./schema/kit.js";
import { isMap } from "./spelling.js";

export interface Validated<Keys> {
  /** What was written, with each key in its one spelling. */
  written: unknown;
  /** Undefined where a key that is needed is missing or bad. Bad optional keys are left out. */
  keys?: Keys;
  /** The keys that are left out, each with the one above it that had to go too. */
  dropped: string[];
}

/** Checks each value on its own, and keeps what is good so that the checks across keys can still run. */
export function validate<Keys>(
  schema: z.ZodType<Keys>,
  value: unknown,
  root: string,
  reading: Reading,
): Validated<Keys> {
  const written = normalize(schema, asWritten(value, root, reading), root, reading);
  const first = schema.safeParse(written, { reportInput: true });
  if (first.success) return { written, keys: first.data, dropped: [] };
  reading.problems.push(...first.error.issues.map((issue) => problemOf(issue, root)));

  let rest = written;
  const dropped = first.error.issues.map(({ path }) => {
    const listAt = path.findIndex((step) => typeof step === "number");
    const cut = listAt < 0 ? path : path.slice(0, listAt);
    rest = without(rest, cut);
    return [root, ...cut].join(".");
  });
  return { written, keys: schema.safeParse(rest).data, dropped };
}

function without(value: unknown, [step, ...below]: PropertyKey[]): unknown {
  if (!isMap(value) || typeof step !== "string") return value;
  const { [step]: inner, ...others } = value;
  return below.length === 0 ? others : { ...others, [step]: without(inner, below) };
}

function problemOf(issue: z.core.$ZodIssue, root: string): Problem {
  const key = [root, ...issue.path].join(".");
  const cause = issue.code === "invalid_key" ? (issue.issues[0] ?? issue) : issue;
  if (cause.code === "custom" && cause.params?.remedy) {
    return { key, message: cause.message, remedy: cause.params.remedy };
  }
  const remedy = "docs/configuration.md says what it takes.";
  if (cause.code !== "invalid_type") return { key, message: cause.message, remedy };
  if (cause.input === undefined) return { key, message: "is missing", remedy: `Add it. ${remedy}` };
  if (cause.expected !== "object" && cause.expected !== "record")
    return { key, message: cause.message, remedy };
  return {
    key,
    message: `is ${shown(cause.input)}, not a map`,
    remedy: `Write it as key: value pairs. ${remedy}`,
  };
}
