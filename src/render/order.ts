import { isObject } from "../model/json.js";
import type { Json, JsonObject } from "../model/spec.js";

/**
 * The same fields with every map's keys sorted. A fingerprint does not depend on the order of keys,
 * so a rendered file must not either.
 */
export function inKeyOrder(fields: JsonObject): JsonObject {
  const entries = Object.entries(fields).toSorted(([a], [b]) => (a < b ? -1 : 1));
  return Object.fromEntries(entries.map(([name, value]) => [name, ordered(value)]));
}

function ordered(value: Json): Json {
  if (Array.isArray(value)) return value.map(ordered);
  return isObject(value) ? inKeyOrder(value) : value;
}
