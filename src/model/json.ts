import type { Json, JsonObject } from "./spec.js";

export function isObject(value: Json | undefined): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** The map at `key`, or an empty one. */
export function section(object: JsonObject, key: string): JsonObject {
  const value = object[key];
  return isObject(value) ? value : {};
}

export interface MergeRules {
  lists: "join" | "replace";
  /** Picks out the maps that stand for one value, and so replace and are replaced whole. */
  isAtom?: (map: JsonObject) => boolean;
}

/** Lays each layer over the ones before it. Maps merge key by key, lists follow the rule, and other values replace. */
export function deepMerge(layers: (JsonObject | undefined)[], rules: MergeRules): JsonObject {
  const merges = (value: Json | undefined): value is JsonObject => isObject(value) && !rules.isAtom?.(value);
  const merged = new Map<string, Json>();
  for (const [key, over] of layers.flatMap((layer) => Object.entries(layer ?? {}))) {
    const under = merged.get(key);
    if (merges(under) && merges(over)) merged.set(key, deepMerge([under, over], rules));
    else if (rules.lists === "join" && Array.isArray(under) && Array.isArray(over))
      merged.set(key, [...under, ...over]);
    else merged.set(key, over);
  }
  return Object.fromEntries(merged);
}
