import { fold } from "../../model/fold.js";
import { KEYS, type ListedKey } from "../keys.js";

export interface KeyAt {
  key: ListedKey;
  /** The rest of the path, inside the key's value. */
  inner: string[];
}

/** The longest come first, so that `cloudProvider.user` is found before `cloudProvider`. */
const PATTERNS = KEYS.flatMap((key) => key.paths.map((path) => ({ key, steps: fold(path).split(".") }))).sort(
  (a, b) => b.steps.length - a.steps.length,
);

/** The key that a path of a config file leads to or into. The path starts at `env` or `cluster`, in any spelling. */
export function keyAt(path: string[]): KeyAt | undefined {
  const folded = path.map(fold);
  for (const { key, steps } of PATTERNS) {
    const length = matchedLength(steps, folded);
    if (length !== undefined) return { key, inner: path.slice(length) };
  }
  return undefined;
}

function matchedLength(steps: string[], path: string[]): number | undefined {
  let length = 0;
  for (const step of steps) {
    // A list may be given as its one item, which then has no place.
    if (step === "#") length += Number(isPlace(path[length]));
    else if (length < path.length && (step === "*" || step === path[length])) length += 1;
    else return undefined;
  }
  return length;
}

function isPlace(step: string | undefined): boolean {
  return /^\d+$/.test(step ?? "");
}

/** Whether the single value at a path may be encrypted. Any other is stored or shown in the clear somewhere. */
export function takesSecret(path: string[]): boolean {
  const { key, inner = [] } = keyAt(path) ?? {};
  if (!key?.secret) return false;
  if (key.secret === "inside") return inner.length > 0;
  if (key.secret === "value") return inner.length <= 1 && inner.every(isPlace);
  return key.secret.map(fold).includes(inner.map(fold).join("."));
}
