import { isMap } from "./spelling.js";

/** How Pulumi hands over a date or time that has no quotes in the stack file. */
const GO_TIME = /^(\d{4}-\d\d-\d\d) (\d\d:\d\d:\d\d(?:\.\d+)?) ([-+]\d{4}) \S+$/;

/**
 * Gives dates back their spelling. Otherwise `roll: {worker: 2026-01-02}` would be one request to
 * `pulumi up` and another to `drover plan`.
 */
export function restoreDates(
  value: unknown,
  key: string,
  typedAs: (key: string) => string | undefined,
): unknown {
  if (Array.isArray(value)) return value.map((item, place) => restoreDates(item, `${key}.${place}`, typedAs));
  if (isMap(value)) {
    const entries = Object.entries(value);
    return Object.fromEntries(
      entries.map(([name, item]) => [name, restoreDates(item, `${key}.${name}`, typedAs)]),
    );
  }
  const [, day, time, zone] = (typeof value === "string" && GO_TIME.exec(value)) || [];
  if (!day) return value;
  return typedAs(key) ?? (time === "00:00:00" && zone === "+0000" ? day : value);
}
