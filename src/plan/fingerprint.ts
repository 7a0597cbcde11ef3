import { digestOf } from "../model/digest.js";

/** Stands for a secret that is not at hand, or must stay out of a digest. Its ends are not characters of any text. */
export const SEALED = "\uFDD0secure\uFDD0";

export function holdsSealed(value: unknown): boolean {
  return JSON.stringify(value ?? null).includes(SEALED);
}

export function isDigest(fingerprint: string): boolean {
  return /^(sha256|scrypt):[\da-f]{12}$|^secret:\d*:([\da-f]{12})?$/.test(fingerprint);
}

export type Fingerprints = Record<string, string>;

/** A short hash, or nothing for an empty value. */
export function digest(value: unknown): string | undefined {
  const text = JSON.stringify(value);
  if (text === undefined || text === "{}" || text === "[]") return undefined;
  return `sha256:${digestOf(value)}`;
}

/** Settings that are not in use are left out, so that a release which adds one disturbs no node. */
export function inUse(settings: Record<string, string | false | undefined>): Fingerprints {
  return Object.fromEntries(
    Object.entries(settings).filter((entry): entry is [string, string] => !!entry[1]),
  );
}

export function prefixed(prefix: string, values: Fingerprints): Fingerprints {
  return Object.fromEntries(Object.entries(values).map(([key, value]) => [`${prefix}${key}`, value]));
}

export function differingKeys(before: Fingerprints, after: Fingerprints): string[] {
  const keys = new Set([...Object.keys(before), ...Object.keys(after)]);
  return [...keys].filter(
    (key) => before[key] !== after[key] && before[key] !== SEALED && after[key] !== SEALED,
  );
}

/** Today's values, with the recorded one wherever today's can't be read. */
export function unsealed(today: Fingerprints, recorded: Fingerprints | undefined): Fingerprints {
  return Object.fromEntries(
    Object.entries(today).map(([key, value]) => [key, value === SEALED ? (recorded?.[key] ?? value) : value]),
  );
}

export function describeDifference(
  key: string,
  before: string | undefined,
  after: string | undefined,
): string {
  const readable = (value: string): boolean => !isDigest(value) && /^.{1,60}$/.test(value);
  if (after === undefined) return `${key} is removed`;
  if (before === undefined) return readable(after) ? `${key} is set to ${after}` : `${key} is set`;
  return readable(before) && readable(after) ? `${key} ${before} -> ${after}` : `${key} changes`;
}
