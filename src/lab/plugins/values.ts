import { isDeepStrictEqual } from "node:util";

export type Properties = Record<string, unknown>;

/** How a value that is not known during a preview travels. */
export const UNKNOWN = "04da6b54-80e4-46f7-96ec-b56ff0331ba9";

/** The engine has one such marker for each type: string, boolean, number, array and object. */
const UNKNOWNS: unknown[] = [
  UNKNOWN,
  "1c4a061d-8072-4f0a-a4cb-0ff528b18fe7",
  "3eeb2bf0-c639-47a8-9e75-3b44932eb421",
  "6a19a0b0-7e62-4c92-b797-7f8e31da9cc2",
  "dd056dcd-154b-4c76-9bd3-c8f88648b5ff",
];

export function isUnknown(value: unknown): boolean {
  return UNKNOWNS.includes(value);
}

export function isObject(value: unknown): value is Properties {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export function holdsUnknown(value: unknown): boolean {
  if (typeof value !== "object" || value === null) return isUnknown(value);
  return Object.values(value).some(holdsUnknown);
}

export interface Difference {
  path: string;
  kind: "add" | "delete" | "update";
  replaces?: boolean;
}

/** Every leaf that differs, by property path: `triggers[0]`, `environment.HOME`. */
export function differences(before: unknown, after: unknown, path = ""): Difference[] {
  if (isDeepStrictEqual(before ?? null, after ?? null)) return [];
  if (before === undefined || before === null) return [{ path, kind: "add" }];
  if (after === undefined || after === null) return [{ path, kind: "delete" }];
  if (Array.isArray(before) && Array.isArray(after)) {
    const longer = before.length > after.length ? before : after;
    return longer.flatMap((_, at) => differences(before[at], after[at], `${path}[${at}]`));
  }
  if (!isObject(before) || !isObject(after)) return [{ path, kind: "update" }];
  return Object.keys({ ...before, ...after }).flatMap((key) => {
    const step = /^[a-z_]\w*$/i.test(key) ? `${path && "."}${key}` : `[${JSON.stringify(key)}]`;
    return differences(before[key], after[key], path + step);
  });
}

/** The top-level property that a path starts with. */
export function rootOf(path: string): string {
  return path.split(/[.[]/)[0] ?? path;
}
