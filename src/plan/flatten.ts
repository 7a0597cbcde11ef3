import { hideLogins } from "../model/logins.js";
import { digest, type Fingerprints, holdsSealed } from "./fingerprint.js";
import type { Key } from "./keys/entry.js";

/** Stands for a value that is not shown. It also takes the place of the login in a URL. */
export const HIDDEN = "[secret]";

const LONGEST_SHOWN = 60;
/** Every node's record has its fields, so a value with more than this is kept as one digest. */
const MOST_FIELDS = 64;

/** Text under such a name is not shown, even where a file has it in the clear. */
const CREDENTIAL = /passw|secret|token|credential|(api|access|private)[-_]?key/i;

/** What stands for the secret at a path inside the value, if more is known of it than that it is there. */
export type SecretAt = (inner: string[]) => string | undefined;

/** One value inside a setting, with its path as a reason names it and as it is written. */
interface Leaf {
  path: string[];
  written: string[];
  value: unknown;
}

/**
 * A setting's single values, as text that may be published, by their dotted path from `name`.
 * Its secrets must be sealed. A value that is prone to hold a password has no fields.
 */
export function flatten(name: string, key: Key<unknown>, value: unknown, secretAt?: SecretAt): Fingerprints {
  if (key.passwordProne || value === undefined || value === null) return {};
  const shown = key.shownAs ? key.shownAs(value) : value;
  if (digest(shown) === undefined) return {};
  const entries = leavesOf({ path: [], written: [], value: shown }).map((leaf) => [
    [name, ...leaf.path].join("."),
    holdsSealed(leaf.value) ? (secretAt?.(leaf.written) ?? HIDDEN) : textOf(leaf),
  ]);
  const fields = Object.fromEntries(entries);
  return entries.length > MOST_FIELDS ? { [name]: digest(fields) ?? HIDDEN } : fields;
}

function isNested(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null;
}

function leavesOf(leaf: Leaf): Leaf[] {
  const { path, written, value } = leaf;
  if (!isNested(value) || Object.keys(value).length === 0) return value === undefined ? [] : [leaf];
  if (Array.isArray(value)) return value.some(isNested) ? itemsOf(leaf, value).flatMap(leavesOf) : [leaf];
  return Object.keys(value)
    .toSorted()
    .flatMap((name) => leavesOf({ path: [...path, name], written: [...written, name], value: value[name] }));
}

/** An item with a `name` goes by that, so that adding one leaves the others' paths as they are. */
function itemsOf({ path, written }: Leaf, items: unknown[]): Leaf[] {
  const seen = new Map<string, number>();
  return items.map((item, place) => {
    const at = [...written, `${place}`];
    const { name, ...rest } = isNested(item) ? item : {};
    if (typeof name !== "string" || holdsSealed(name))
      return { path: [...path, `${place}`], written: at, value: item };
    const times = (seen.get(name) ?? 0) + 1;
    seen.set(name, times);
    const isPair = Object.keys(rest).join() === "value";
    const step = hideLogins(times > 1 ? `${name}#${times}` : name);
    return { path: [...path, step], written: at, value: isPair ? rest.value : rest };
  });
}

function textOf({ path, value }: Leaf): string {
  if (typeof value === "number" || typeof value === "boolean") return String(value);
  if (!Array.isArray(value) && typeof value !== "string") return JSON.stringify(value);
  if (CREDENTIAL.test(path.at(-1) ?? "")) return HIDDEN;
  const text = hideLogins([value].flat().join(", "));
  if (text.length <= LONGEST_SHOWN && !text.includes("\n")) return text;
  return text.includes(HIDDEN) ? HIDDEN : (digest(text) ?? HIDDEN);
}
