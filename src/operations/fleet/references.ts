import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import { z } from "zod";
import { isEncrypted } from "../../config/secrets.js";
import { isMap } from "../../config/spelling.js";
import { InputError, messageOf, type Problem } from "../../model/errors.js";
import type { Json, JsonObject } from "../../model/spec.js";

const word = z.string().min(1);
const secret = z.boolean().optional();
const referenceSchema: z.ZodType<Reference> = z.union([
  z.strictObject({ fromStack: word, output: word, secret }),
  z.strictObject({ fromEnv: word, secret }),
  z.strictObject({ fromFile: word, secret }),
]);

export type Reference = { secret?: boolean } & (
  | { fromStack: string; output: string }
  | { fromEnv: string }
  | { fromFile: string }
);

export interface Outputs {
  values: JsonObject;
  secrets: string[];
}

export interface Lookups {
  /** Where `fromFile` starts from. */
  base: string;
  env: NodeJS.ProcessEnv;
  outputs: Map<string, Outputs>;
}

/** Stands for a secret until it is encrypted. It is a class, so that no map of the user's is taken for one. */
export class SecretSlot {
  [key: string]: Json;

  /** `secure` is the secret's place in `Inputs.secrets`. */
  constructor(readonly secure: number) {}
}

/** Config with its references followed. */
export interface Inputs {
  /** In place of each secret it has a SecretSlot. */
  config: JsonObject;
  secrets: string[];
}

/** Replaces each map that `matches`, at any depth. */
export function substitute(
  config: JsonObject,
  key: string,
  matches: (map: JsonObject) => boolean,
  replace: (map: JsonObject, key: string) => Json,
): JsonObject {
  const visit = (value: Json, at: string): Json => {
    if (Array.isArray(value)) return value.map((item, place) => visit(item, `${at}.${place}`));
    if (!isMap(value)) return value;
    return matches(value) ? replace(value, at) : substitute(value, at, matches, replace);
  };
  return Object.fromEntries(
    Object.entries(config).map(([name, value]) => [name, visit(value, `${key}.${name}`)]),
  );
}

/** Whether a map is meant as a reference. Misspelt ones count too, or they would reach the program as plain maps. */
function isReference(map: JsonObject): boolean {
  return Object.keys(map).some((name) => /^from[-_]?(stack|env|file)$/i.test(name)) || isEncrypted(map);
}

export function referencesIn(config: JsonObject, at: string, problems: Problem[]): Reference[] {
  const found: Reference[] = [];
  substitute(config, at, isReference, (map, key) => {
    const { data } = referenceSchema.safeParse(map);
    const remedy =
      "Write {fromStack: NAME, output: NAME}, {fromEnv: NAME} or {fromFile: PATH}, each with an optional `secret`. Encrypted values belong in the stack's own file.";
    if (data) found.push(data);
    else problems.push({ key, message: "is not a valid reference", remedy });
    return null;
  });
  return found;
}

/** Throws one InputError with all that is missing. `config` has passed `referencesIn`. */
export function resolveInputs(config: JsonObject, at: string, lookups: Lookups): Inputs {
  const secrets: string[] = [];
  const problems: Problem[] = [];
  const resolved = substitute(config, at, isReference, (map, key) => {
    const found = follow(map as Reference, lookups);
    if ("message" in found) problems.push({ key, ...found });
    if ("message" in found) return null;
    const { value, secret } = found;
    return secret
      ? new SecretSlot(secrets.push(typeof value === "string" ? value : JSON.stringify(value)) - 1)
      : value;
  });
  if (problems.length > 0) throw new InputError(problems);
  return { config: resolved, secrets };
}

function follow(
  reference: Reference,
  { base, env, outputs }: Lookups,
): { value: Json; secret: boolean } | Problem {
  if ("fromStack" in reference) {
    const { fromStack, output } = reference;
    const { values = {}, secrets = [] } = outputs.get(fromStack) ?? {};
    const value = Object.hasOwn(values, output) ? values[output] : undefined;
    if (value !== undefined) return { value, secret: secrets.includes(output) || reference.secret === true };
    const names = Object.keys(values).join(", ");
    return {
      message: `the stack ${fromStack} has no output ${output}`,
      remedy: names
        ? `Its outputs are ${names}.`
        : "It has no outputs at all. Export it from that stack's program.",
    };
  }
  const { secret = true } = reference;
  if ("fromEnv" in reference) {
    const value = env[reference.fromEnv];
    // CI systems hand over a secret that does not exist as an empty variable.
    return value
      ? { value, secret }
      : { message: `the variable ${reference.fromEnv} is not set, or is empty`, remedy: "Set it." };
  }
  try {
    const text = readFileSync(resolve(base, reference.fromFile), "utf8");
    return { value: text.replace(/^(.*)\r?\n$/, "$1"), secret };
  } catch (error) {
    return {
      message: `can't read ${reference.fromFile}: ${messageOf(error)}`,
      remedy: "Give a path relative to the fleet file.",
    };
  }
}
