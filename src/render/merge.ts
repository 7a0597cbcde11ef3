import type { Json, JsonObject } from "../model/spec.js";

export function isObject(value: Json | undefined): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** Lays the user's settings over drover's. Maps merge, lists are joined, and other values replace. */
export function merge(ours: JsonObject, theirs: JsonObject): JsonObject {
  const entries = new Map(Object.entries(ours));
  for (const [key, value] of Object.entries(theirs)) {
    const base = entries.get(key);
    if (isObject(base) && isObject(value)) entries.set(key, merge(base, value));
    else if (Array.isArray(base) && Array.isArray(value)) entries.set(key, [...base, ...value]);
    else entries.set(key, value);
  }
  return Object.fromEntries(entries);
}

/** The map at `key`, or an empty one. */
export function section(object: JsonObject, key: string): JsonObject {
  const value = object[key];
  return isObject(value) ? value : {};
}
