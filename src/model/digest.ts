import { createHash, scryptSync } from "node:crypto";

/** JSON that does not depend on the order of keys. */
export function canonicalJson(value: unknown): string {
  return JSON.stringify(value ?? null, (_key, item: unknown) =>
    item && typeof item === "object" && !Array.isArray(item)
      ? Object.fromEntries(Object.entries(item).sort(([a], [b]) => (a < b ? -1 : 1)))
      : item,
  );
}

/** A short fingerprint of plain data that does not depend on the order of keys. */
export function digestOf(value: unknown): string {
  return createHash("sha256").update(canonicalJson(value)).digest("hex").slice(0, 12);
}

const stretched = new Map<string, string>();

/** Makes a digest slow to guess from, and useless for any other `salt`. It takes some 50 ms the first time. */
export function slowDigestOf(digest: string, salt: string): string {
  const key = `${salt} ${digest}`;
  const slow = stretched.get(key) ?? scryptSync(digest, salt, 6).toString("hex");
  stretched.set(key, slow);
  return slow;
}
