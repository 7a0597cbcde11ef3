import { isMap } from "./spelling.js";

/** How Pulumi hands over a date or time that has no quotes in the stack file. */
const GO_TIME = /^(\d{4}-\d\d-\d\d) (\d\d:\d\d:\d\d(?:\.\d+)?) ([-+]\d{4}) \S+$/;

export interface Spellings {
  /** How the number or date at a key was typed, where Pulumi would spell it differently. */
  typedAs(key: string): string | undefined;
  /** Whether the key has no value in its file. Pulumi hands that over as empty text. */
  isNull?(key: string): boolean;
}

export function isGoTime(text: string): boolean {
  return GO_TIME.test(text);
}

/**
 * Undoes what Pulumi does to dates and to keys with no value. Otherwise `roll: {worker: 2026-01-02}` would be
 * one request to `pulumi up` and another to `drover plan`.
 */
export function asWritten(value: unknown, key: string, spellings: Spellings): unknown {
  if (Array.isArray(value)) return value.map((item, place) => asWritten(item, `${key}.${place}`, spellings));
  if (isMap(value)) {
    const entries = Object.entries(value);
    return Object.fromEntries(
      entries.map(([name, item]) => [name, asWritten(item, `${key}.${name}`, spellings)]),
    );
  }
  if (value === "" && spellings.isNull?.(key)) return null;
  const [, day, time, zone] = (typeof value === "string" && GO_TIME.exec(value)) || [];
  if (!day) return value;
  return spellings.typedAs(key) ?? (time === "00:00:00" && zone === "+0000" ? day : value);
}
