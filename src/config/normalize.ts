import { z } from "zod";
import type { Problem } from "../model/errors.js";
import { KUBERNETES_TYPES } from "../model/kubernetes-types.js";
import type { Spellings } from "./as-written.js";
import { traits } from "./schema/kit.js";
import { fold, isMap, nearest } from "./spelling.js";
import { withType } from "./typed.js";

export interface Reading extends Spellings {
  problems: Problem[];
  /** Collects the keys that are there with no value. */
  empty?: string[];
}

interface Descent extends Reading {
  /** The full names of the keys that the enclosing maps take, by their folded last part. */
  outerKeys?: Map<string, string>;
}

/** The schema below its `optional`, default and transform wrappers. */
export function coreOf(schema: z.core.$ZodType): z.core.$ZodType {
  if (schema instanceof z.ZodOptional || schema instanceof z.ZodPrefault || schema instanceof z.ZodDefault) {
    return coreOf(schema.unwrap());
  }
  return schema instanceof z.ZodPipe && !(schema.in instanceof z.ZodCustom) ? coreOf(schema.in) : schema;
}

/**
 * Turns what people write into what the schema expects: each key in its one spelling, no empty
 * values, and a list where a single item stands for one. Unknown keys are reported and left out.
 */
export function normalize(schema: z.core.$ZodType, value: unknown, key: string, reading: Descent): unknown {
  const core = coreOf(schema);
  if (core instanceof z.ZodObject) {
    if (value !== undefined && isEmpty(value)) reading.empty?.push(key);
    const short = traits.get(core)?.shortFor;
    if (short && typeof value !== "object" && !isEmpty(value))
      return { [short]: normalize(core.shape[short], value, key, reading) };
    return isMap(value) || isEmpty(value)
      ? normalizeKeys(core, isMap(value) ? value : {}, key, reading)
      : value;
  }
  if (core instanceof z.ZodArray) {
    return itemsOf(value, traits.get(core)?.splits ?? false).flatMap(([item, place]) => [
      normalize(core.element, item, `${key}.${place}`, reading),
    ]);
  }
  if (core instanceof z.ZodRecord) {
    if (!isMap(value)) return value;
    const entries = Object.entries(value).filter(([, item]) => item !== undefined);
    return Object.fromEntries(
      entries.map(([name, item]) => [name, normalize(core.valueType, item ?? "", `${key}.${name}`, reading)]),
    );
  }
  const { dropsNulls, passedOn } = traits.get(core) ?? {};
  if (dropsNulls) {
    const given = withoutNulls(value) ?? {};
    return passedOn ? (withType(given, KUBERNETES_TYPES[passedOn], key, reading) ?? {}) : given;
  }
  return typeof value === "number" ? checkNumber(core, value, key, reading) : value;
}

/** Leaves out the keys that have no value, and the maps that held nothing else. */
function withoutNulls(value: unknown): unknown {
  if (Array.isArray(value)) return value.map((item) => (isMap(item) ? (withoutNulls(item) ?? {}) : item));
  if (!isMap(value) || Object.keys(value).length === 0) return value;
  const entries = Object.entries(value)
    .map(([name, item]) => [name, withoutNulls(item)])
    .filter(([, item]) => item !== null && item !== undefined);
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}

function isEmpty(value: unknown): boolean {
  return value === undefined || value === null || (typeof value === "string" && value.trim() === "");
}

function normalizeKeys(
  schema: z.ZodObject,
  value: Record<string, unknown>,
  at: string,
  reading: Descent,
): object {
  const known = Object.keys(schema.shape);
  const byFold = new Map(known.map((name) => [fold(name), name]));
  const ownKeys = known.map((name): [string, string] => [fold(name), `${at}.${name}`]);
  const inner = { ...reading, outerKeys: new Map([...(reading.outerKeys ?? []), ...ownKeys]) };
  const spellings = new Map<string, string>();
  const result: Record<string, unknown> = {};
  for (const [typed, item] of Object.entries(value)) {
    const name = byFold.get(fold(typed));
    const key = `${at}.${name ?? typed}`;
    if (name === undefined) {
      // A key that starts with "x-" is a place for YAML anchors, as in Compose files.
      if (!typed.startsWith("x-") && item !== undefined)
        reading.problems.push(unknownKey(key, typed, known, reading));
    } else if (spellings.has(name)) {
      const message = `is given twice, as ${spellings.get(name)} and as ${typed}`;
      reading.problems.push({ key, message, remedy: "Keep one of them." });
    } else {
      spellings.set(name, typed);
      if (!isEmpty(item)) result[name] = normalize(schema.shape[name], item, key, inner);
      else if (item !== undefined) reading.empty?.push(key);
    }
  }
  return result;
}

function unknownKey(key: string, typed: string, known: string[], { outerKeys }: Descent): Problem {
  const meant = [outerKeys?.get(fold(typed)), nearest(typed, known)].filter(Boolean).join(", or ");
  const remedy = meant ? `Did you mean ${meant}?` : `The keys here are ${known.join(", ")}.`;
  return { key, message: "is not a known key", remedy };
}

/** Each item with its place in the list as written. */
function itemsOf(value: unknown, splits: boolean): [unknown, number][] {
  return (Array.isArray(value) ? value : [value]).flatMap((item, place) => {
    const parts =
      splits && typeof item === "string" ? item.replace(/\s+([-–])\s+/g, "$1").split(/[\s,]+/) : [item];
    return parts.filter((part) => !isEmpty(part)).map((part): [unknown, number] => [part, place]);
  });
}

/**
 * Reports a number that YAML has changed, as 1.30 to 1.3 or 010 to 8. The typed text takes its place, so that the
 * schema does not report it again.
 */
function checkNumber(schema: z.core.$ZodType, value: number, key: string, reading: Reading): unknown {
  const typed = reading.typedAs(key);
  if (typed === undefined) return value;
  const numeric = traits.get(schema)?.numeric;
  if (numeric && Number(typed) === value && !/\.\d{3}$/.test(typed)) return value;
  const remedy = numeric
    ? "Write it in plain digits, with no leading zero or separator."
    : `Put it in quotes: "${typed}".`;
  reading.problems.push({ key, message: `YAML reads ${typed} as the number ${value}`, remedy });
  return typed;
}
