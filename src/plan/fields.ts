import { fold } from "../model/fold.js";
import type { Placed } from "../model/lookup.js";
import type { Change } from "../model/plan.js";
import type { Spec } from "../model/spec.js";
import { settingsOf } from "./config-record.js";
import { describeDifference, digest, type Fingerprints, isDigest } from "./fingerprint.js";
import { flatten, HIDDEN, type SecretAt } from "./flatten.js";
import type { Key } from "./keys/entry.js";
import { keyAt } from "./keys/paths.js";
import { configKeyOf, type ListedKey } from "./keys.js";
import { carriedSettings, keysCoveredBy, liveSettings, restartSettings } from "./settings.js";

// A fingerprint says that a setting has changed. Its fields say what in it has, and serve only to word a reason.

/** A secret's field is this and a digest of its ciphertext, where the stack file has one. */
const ENCRYPTED = "encrypted ";

export interface Explanation {
  reason: string;
  values: Change["values"];
}

/**
 * What `Spec.publicFields` holds. `masked` is the Spec with each value sealed that may be a secret, and
 * `ciphertexts` has a digest of each encrypted value by its path in the stack file.
 */
export function publicFieldsOf(masked: Spec, ciphertexts: Fingerprints): Record<string, Fingerprints> {
  const entries = [...settingsOf(masked)].flatMap(([name, { key, value }]) =>
    key?.secret && !key.passwordProne ? [[name, flatten("", key, value, secretsOf(key, ciphertexts))]] : [],
  );
  return Object.fromEntries(entries);
}

function secretsOf(key: Key<unknown>, ciphertexts: Fingerprints): SecretAt {
  const dotted = (steps: string[]): string => fold(steps.map((step) => `${step}.`).join(""));
  const own = Object.entries(ciphertexts).flatMap(([path, ciphertext]) => {
    const found = keyAt(path.split("."));
    return found?.key.entry === key ? [{ inner: dotted(found.inner), ciphertext }] : [];
  });
  return (path) => {
    const inside = own.filter(({ inner }) => inner.startsWith(dotted(path)));
    const stamp = digest(inside.map(({ ciphertext }) => ciphertext).toSorted());
    return stamp && `${ENCRYPTED}${stamp}`;
  };
}

/** A setting's fields under `name`. A Spec's own values do not say which of them are secrets, so those are not read. */
function fieldsIn(
  spec: Spec,
  configKey: string,
  name: string,
  key: Key<unknown>,
  value: unknown,
): Fingerprints {
  if (!key.secret || key.passwordProne) return flatten(name, key, value);
  const fields = spec.publicFields?.[configKey] ?? { "": HIDDEN };
  return Object.fromEntries(Object.entries(fields).map(([path, text]) => [`${name}${path}`, text]));
}

/** An override's live keys are named in full, as their fingerprint is. */
function nameOf(key: ListedKey, fingerprint: string): string {
  return `${/^overrides\.[^.]+\./.exec(fingerprint)?.[0] ?? ""}${key.name}`;
}

/** The fields of those of a node's settings whose fingerprint is a digest. They may be published. */
export function fieldsOf(spec: Spec, node: Placed): Fingerprints {
  const settings = {
    ...restartSettings(spec, node),
    ...liveSettings(spec, node),
    ...carriedSettings(spec, node),
  };
  const fields = Object.keys(settings)
    .filter((name) => isDigest(settings[name] ?? ""))
    .flatMap((name) =>
      keysCoveredBy(name).map((key) =>
        fieldsIn(spec, configKeyOf(key, node), nameOf(key, name), key, key.valueIn(spec, node)),
      ),
    );
  return Object.assign({}, ...fields);
}

/** The fields of every setting that `ClusterRecord.config` has only a digest of, under its config key. */
export function configFieldsOf(spec: Spec): Fingerprints {
  const entries = [...settingsOf(spec)].flatMap(([name, { key, value, shown }]) =>
    key && shown === undefined ? Object.entries(fieldsIn(spec, name, name, key, value)) : [],
  );
  return Object.fromEntries(entries);
}

/** The paths of the fields that belong to one setting. */
export function pathsIn(fields: Fingerprints, name: string): string[] {
  return Object.keys(fields).filter((path) => path === name || path.startsWith(`${name}.`));
}

/**
 * The reasons, field by field, why the fingerprint or config key `key` has changed between two maps of fields.
 * There are none where the fields can't tell.
 */
export function explain(key: string, before: Fingerprints | undefined, after: Fingerprints): Explanation[] {
  if (!before) return [];
  const names = [...new Set([key, ...keysCoveredBy(key).map((each) => nameOf(each, key))])];
  const paths = [...new Set(names.flatMap((name) => [...pathsIn(before, name), ...pathsIn(after, name)]))];
  // One side has the setting as a single value, so the other side's fields have nothing to be compared with.
  if (paths.includes(key) && paths.length > 1) return [];

  const doubtful = paths.filter((path) => isInDoubt(before[path], after[path]));
  const differing = paths.filter((path) => before[path] !== after[path]);
  const certain = differing.filter((path) => !doubtful.includes(path));
  const unshown = (path: string, verb: string): Explanation => ({
    reason: `${path} ${verb}`,
    values: { [path]: {} },
  });
  // The setting has changed, so a secret that alone can be the cause is the cause.
  if (certain.length === 0 && doubtful.length === 1) return doubtful.map((path) => unshown(path, "changes"));
  return differing.map((path) =>
    doubtful.includes(path) ? unshown(path, "may change") : explanationOf(path, before[path], after[path]),
  );
}

function isHidden(text: string): boolean {
  return text === HIDDEN || isEncrypted(text);
}

function isEncrypted(text: string): boolean {
  return text.startsWith(ENCRYPTED) && isDigest(text.slice(ENCRYPTED.length));
}

/** Whether the texts leave open that the value has changed. One secret can have many ciphertexts. */
function isInDoubt(before: string | undefined, after: string | undefined): boolean {
  if (before === undefined || after === undefined) return false;
  return before === after ? before.includes(HIDDEN) : isHidden(before) || isHidden(after);
}

function explanationOf(path: string, before: string | undefined, after: string | undefined): Explanation {
  const isShown = (text: string | undefined): text is string =>
    text !== undefined && !isHidden(text) && !isDigest(text);
  const isNewSecret = before === undefined && !isShown(after);
  return {
    reason: isNewSecret ? `${path} is set` : describeDifference(path, before, after),
    values: { [path]: { ...(isShown(before) && { before }), ...(isShown(after) && { after }) } },
  };
}
