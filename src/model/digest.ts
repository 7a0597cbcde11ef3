import { createHash } from "node:crypto";

/** A short fingerprint of plain data that does not depend on the order of keys. */
export function digestOf(value: unknown): string {
  const text = JSON.stringify(value ?? null, (_key, item: unknown) =>
    item && typeof item === "object" && !Array.isArray(item)
      ? Object.fromEntries(Object.entries(item).sort(([a], [b]) => (a < b ? -1 : 1)))
      : item,
  );
  return createHash("sha256").update(text).digest("hex").slice(0, 12);
}
