import { digestOf } from "../model/digest.js";
import { InputError, type Problem } from "../model/errors.js";
import type { Spec } from "../model/spec.js";
import { dataPlaceOf } from "../plan/data-place.js";
import { holdsSealed, SEALED } from "../plan/fingerprint.js";
import { keyAt, takesSecret } from "../plan/keys/paths.js";
import { isGoTime } from "./as-written.js";
import { isMap } from "./spelling.js";

/** Shorter secrets are not searched for in other values, because they would be found there by chance. */
const SHORTEST_SOUGHT = 6;

const IN_THE_CLEAR = {
  message: "is an encrypted value, but this setting is stored and shown in the clear",
  remedy:
    "If it is no secret, write it as plain text. docs/configuration.md says which single values may be encrypted.",
};

/** Pulumi takes a map for an encrypted value only if it has the one key `secure`, with text. */
export function isEncrypted(value: unknown): value is { secure: string } {
  return isMap(value) && typeof value.secure === "string" && Object.keys(value).length === 1;
}

function isOutput(value: unknown): boolean {
  return isMap(value) && value.__pulumiOutput === true;
}

/** Replaces each single value of a tree. An encrypted value and an Output count as one. */
function mapLeaves(value: unknown, path: string[], map: (leaf: unknown, path: string[]) => unknown): unknown {
  if (Array.isArray(value)) return value.map((item, place) => mapLeaves(item, [...path, `${place}`], map));
  if (!isMap(value) || isOutput(value) || isEncrypted(value)) return map(value, path);
  return Object.fromEntries(
    Object.entries(value).map(([name, item]) => [name, mapLeaves(item, [...path, name], map)]),
  );
}

function leavesOf(tree: unknown, root: string[] = []): [unknown, string[]][] {
  const leaves: [unknown, string[]][] = [];
  mapLeaves(tree, root, (leaf, path) => leaves.push([leaf, path]));
  return leaves;
}

export function valueAt(tree: unknown, path: string[]): unknown {
  return path.reduce((value, step) => (value as Record<string, unknown> | null | undefined)?.[step], tree);
}

/** Puts a placeholder where each `secure:` value is, since only Pulumi can decrypt those. */
export function sealSecrets(tree: unknown): unknown {
  return mapLeaves(tree, [], (leaf, path) => {
    if (typeof leaf !== "string" || !leaf.includes(SEALED)) return isEncrypted(leaf) ? SEALED : leaf;
    const problem = { message: "holds U+FDD0, which is not a character", remedy: "Take it out." };
    throw new InputError([{ key: path.join("."), ...problem }]);
  });
}

/** A digest of each ciphertext in a stack file's keys, by key. It changes whenever the secret is set again. */
export function ciphertextsOf(written: unknown): Record<string, string> {
  const encrypted = leavesOf(written).filter(([leaf]) => isEncrypted(leaf));
  return Object.fromEntries(encrypted.map(([leaf, path]) => [path.join("."), `sha256:${digestOf(leaf)}`]));
}

/** The sealed values at keys that take no secret. `keys` has `env` and `cluster`, in the schema's spelling. */
export function misplacedSecrets(keys: unknown): Problem[] {
  return leavesOf(keys)
    .filter(([leaf, path]) => leaf === SEALED && !takesSecret(path))
    .map(([, path]) => ({ key: path.join("."), ...IN_THE_CLEAR }));
}

/** Refuses a secret in the settings that say where etcd's data lies, because the roster records those in the clear. */
export function checkDataPlace(spec: Spec): Problem[] {
  const sealed = Object.entries(dataPlaceOf(spec)).filter(([, value]) => holdsSealed(value));
  return sealed.map(([key]) => ({ key: `cluster.kubeadm.${key}`, ...IN_THE_CLEAR }));
}

export function refuseOutputs(values: unknown): void {
  const problems = leavesOf(values)
    .filter(([leaf]) => isOutput(leaf))
    .map(([, path]) => ({
      key: path.join("."),
      message: "is an Output, and a spec is made of plain values",
      remedy: "Give the keys to the Cluster itself, which takes Outputs.",
    }));
  if (problems.length > 0) throw new InputError(problems);
}

/** What a running program knows of which values are secret. Pulumi hands them over decrypted and unmarked. */
export interface Secrecy {
  /** The `env` and `cluster` of the stack file, which is as public as the roster. */
  written: unknown;
  /** Which of `env` and `cluster` hold a secret somewhere, by Pulumi's account. */
  flagged: string[];
  /** The secrets of the project's other config, which a program may have copied into its arguments. */
  others: string[];
  /** The keys that a program gave as secret Outputs. */
  outputs?: string[][];
}

export interface Masked {
  /** The values, with each one sealed that is known to be a secret. */
  known: unknown;
  /**
   * As `known`, with possible secrets sealed too: values that are not in the stack file, and are where a secret would
   * be.
   */
  possible: unknown;
  /** Also with all other text at a key that takes a secret, unless the stack file has it. The rest may be shown. */
  unpublished: unknown;
}

/** A switch, a small amount such as `30` or `500Mi`, or the name of an item of a list, such as a flag's. */
function isPlainlyPublic(text: string, path: string[]): boolean {
  return (
    /^(true|false|\d{1,4}(\.\d)?([smh%]|ms|[KMGT]i?)?)$/.test(text) || /\.\d+\.name$/.test(path.join("."))
  );
}

export function maskSecrets(values: unknown, { written, flagged, others, outputs = [] }: Secrecy): Masked {
  const sought = others.filter(({ length }) => length >= SHORTEST_SOUGHT);
  const isUnseen = (leaf: unknown, path: string[]): leaf is string =>
    typeof leaf === "string" && leaf !== "" && !isGoTime(leaf) && String(valueAt(written, path)) !== leaf;
  const known = mapLeaves(values, [], (leaf, path) => {
    const isCopied = isUnseen(leaf, path) && sought.some((secret) => leaf.includes(secret));
    const isInSecret = outputs.some((key) => key.every((step, place) => path[place] === step));
    return isCopied || isInSecret || isEncrypted(valueAt(written, path)) ? SEALED : leaf;
  });
  const mayBeSecret = (leaf: string, path: string[]): boolean =>
    takesSecret(path) &&
    (flagged.includes(path[0] ?? "") ||
      /:\/\/[^/\s]+@/.test(leaf) ||
      keyAt(path)?.key.passwordProne === true);
  const possible = mapLeaves(known, [], (leaf, path) =>
    isUnseen(leaf, path) && mayBeSecret(leaf, path) ? SEALED : leaf,
  );
  const unpublished = mapLeaves(possible, [], (leaf, path) =>
    isUnseen(leaf, path) && takesSecret(path) && !isPlainlyPublic(leaf, path) ? SEALED : leaf,
  );
  // A secret that Pulumi knows of, and that is at no key which takes one, came from an ESC environment.
  const lost = flagged.filter((key) => !holdsSealed(valueAt(possible, [key])));
  const suspects = lost.flatMap((key) =>
    leavesOf(valueAt(values, [key]), [key]).filter(([leaf, path]) => isUnseen(leaf, path)),
  );
  if (suspects.length === 0) return { known, possible, unpublished };
  const keys = suspects.slice(0, 10).map(([, path]) => path.join("."));
  const message = `a secret from outside the stack file is at a key that is stored in the clear: one of ${keys.join(", ")}`;
  throw new InputError([{ message, remedy: IN_THE_CLEAR.remedy }]);
}

/** The secrets in one of Pulumi's config values, given what the stack file has for it. */
export function secretsIn(text: string, written: unknown): string[] {
  const encrypted = leavesOf(written).filter(([leaf]) => isEncrypted(leaf));
  if (isEncrypted(written) || encrypted.length === 0) return [text];
  const value: unknown = JSON.parse(text);
  return encrypted.map(([, path]) => valueAt(value, path)).filter((item) => typeof item === "string");
}
