import { existsSync, readdirSync } from "node:fs";
import { dirname, join, parse } from "node:path";
import type { Environment } from "../model/environment.js";
import { InputError, type Problem } from "../model/errors.js";
import type { Spec } from "../model/spec.js";
import { sealedDigestsOf } from "../plan/config-record.js";
import { publicFieldsOf } from "../plan/fields.js";
import { holdsSealed, SEALED } from "../plan/fingerprint.js";
import { checkSpec } from "./checks/index.js";
import { checkSite } from "./checks/site.js";
import { emptyCounts } from "./empty.js";
import { environmentOf } from "./environment.js";
import { unseenImports } from "./imports.js";
import type { Reading } from "./normalize.js";
import { type Origin, placeOf, refusal, rememberOrigin } from "./origin.js";
import { projectFileAbove } from "./project-root.js";
import { clusterSchema } from "./schema/cluster.js";
import { type EnvironmentKeys, environmentSchema } from "./schema/environment.js";
import { parsedIfJson, type RunningStack, secrecyOf } from "./secrecy.js";
import {
  ciphertextsOf,
  type Masked,
  maskSecrets,
  misplacedSecrets,
  refuseOutputs,
  sealSecrets,
} from "./secrets.js";
import { parseSource, type Source } from "./source.js";
import { specOf } from "./spec.js";
import { readSource, refuseForeignPrefix, rootsOf, strayKeys, valueAt } from "./stack-file.js";
import { readTextFile } from "./text-file.js";
import { type Validated, validate } from "./validate.js";

const EXTENSIONS = [".yaml", ".yml", ".json"];

export interface ConfigValues {
  /** An environment's name, or its keys. */
  env: unknown;
  cluster: unknown;
}

export interface ResolveOptions {
  /** The folder that holds `environments/`. By default the current one. */
  directory?: string;
  /** The stack file that the values came from. If it can be read, problems get its lines. */
  file?: string;
  /** The stack that the program runs in. It tells which values are secrets. */
  stack?: RunningStack;
  /** The paths of further values that are secrets, such as `["cluster", "cloudProvider", "password"]`. */
  secret?: string[][];
}

/** Validates a cluster and its site. Throws one InputError with every problem. */
export function resolveSpec(
  values: ConfigValues,
  { directory = ".", file, stack, secret }: ResolveOptions = {},
): Spec {
  refuseOutputs(values);
  const roots = file ? rootsIfReadable(file) : {};
  if (values.cluster === undefined && roots.cluster)
    refuseForeignPrefix(roots.cluster.source, roots.cluster.path[1] ?? "");
  const secrecy = { ...secrecyOf(stack, file !== undefined), outputs: secret };
  const { known, possible, unpublished } = maskSecrets(parsedValues(values), secrecy) as Record<
    keyof Masked,
    ConfigValues
  >;
  // The values are checked with their secrets sealed first, so that a secret at a key that takes none is refused
  // without being quoted.
  if (holdsSealed(known)) resolveFrom(known, directory, { roots: { ...roots } });
  const spec = resolveFrom(values, directory, { roots });
  const specWithout = (masked: ConfigValues): Spec | undefined =>
    holdsSealed(masked) ? readValues(masked, directory, { roots: { ...roots } }).spec : spec;
  return withSecrets(spec, specWithout(possible), specWithout(unpublished), secrecy.written);
}

function parsedValues({ env, cluster }: ConfigValues): ConfigValues {
  return { env: parsedIfJson(env, "env"), cluster: parsedIfJson(cluster, "cluster") };
}

/**
 * `sealed` is the same spec without its secrets, and `shown` without all that may not be published.
 * `written` is its keys in the stack file.
 */
function withSecrets(spec: Spec, sealed: Spec | undefined, shown: Spec | undefined, written: unknown): Spec {
  const digests = sealed ? sealedDigestsOf(sealed) : {};
  const ciphertexts = ciphertextsOf(written);
  if (Object.keys(digests).length > 0) spec.secrets = { sealed: digests, ciphertexts };
  if (shown) spec.publicFields = publicFieldsOf(shown, ciphertexts);
  return spec;
}

/** Reads a stack file without Pulumi. `text` stands in for the file's content, to try an edit. */
export function loadStackFile(file: string, text: string = readTextFile(file)): Spec {
  const source = parseSource(text, file);
  try {
    return specIn(source);
  } catch (error) {
    // A key that the file seems to lack may come from an ESC environment, so the error says that the file imports
    // one.
    const unseen = unseenImports(source);
    throw unseen && error instanceof InputError ? new InputError([unseen, ...error.problems]) : error;
  }
}

function specIn(source: Source): Spec {
  const roots = rootsOf(source);
  const [env, cluster] = [roots.env, roots.cluster].map(valueAt);
  const written = { env, cluster };
  const spec = resolveFrom(sealSecrets(written) as ConfigValues, directoryOf(source.file), { roots });
  return withSecrets(spec, spec, spec, written);
}

/** The folder that holds a stack file's `environments/` and `addons/`. */
export function directoryOf(file: string): string {
  const beside = dirname(file);
  const project = existsSync(join(beside, "environments")) ? undefined : projectFileAbove(beside);
  return project ? dirname(project) : beside;
}

/** Reads an environment file on its own. */
export function loadEnvironment(file: string): Environment {
  const source = readSource(file);
  const origin = { roots: { env: { source, path: [] } } };
  const reading = readingOf(origin);
  const { environment } = readSite(source.value, parse(file).name, reading);
  if (!environment || reading.problems.length > 0) throw refusal(origin, reading.problems);
  return environment;
}

function resolveFrom(values: ConfigValues, directory: string, origin: Origin): Spec {
  const { spec, problems } = readValues(values, directory, origin);
  const misplaced = misplacedSecrets(origin.written);
  const others = problems.filter(({ key }) => !misplaced.some((secret) => secret.key === key));
  if (!spec || misplaced.length + others.length > 0) throw refusal(origin, [...misplaced, ...others]);
  return rememberOrigin(spec, origin);
}

/** There is a spec unless a key that is needed is missing or bad. */
function readValues(
  values: ConfigValues,
  directory: string,
  origin: Origin,
): { spec?: Spec; problems: Problem[] } {
  const reading = readingOf(origin);
  const { problems } = reading;
  const stack = origin.roots.cluster;
  if (stack) problems.push(...strayKeys(stack.source, stack.path[1] ?? ""));
  const found = attempt(problems, () => findSite(values.env, directory, origin));
  const site = found && readSite(found.value, found.name, reading);
  const cluster = attempt(problems, () =>
    validate(clusterSchema, objectOf(values.cluster, "cluster"), "cluster", reading),
  );
  origin.written = { env: site?.written, cluster: cluster?.written };
  origin.empty = reading.empty;
  if (!site?.keys || !site.environment || !cluster?.keys) return { problems };

  const spec = specOf({
    cluster: cluster.keys,
    node: site.keys.node,
    environment: site.environment,
    problems,
  });
  // Pulumi hands over a map's keys sorted. Only the file knows their order.
  const lineOf = (group: string): number => placeOf(origin, `cluster.groups.${group}`)?.line ?? 0;
  spec.groups.sort((a, b) => lineOf(a.name) - lineOf(b.name));
  const uncounted = emptyCounts(reading.empty, cluster.keys);
  const dropped = [...site.dropped, ...cluster.dropped, ...uncounted.map(({ key = "" }) => key)];
  problems.push(...uncounted, ...checkSpec(spec, cluster.keys, dropped));
  return { spec, problems };
}

function readingOf(origin: Origin): Required<Reading> {
  return {
    problems: [],
    empty: [],
    typedAs: (key) => placeOf(origin, key)?.typed,
    isNull: (key) => placeOf(origin, key)?.isNull ?? false,
  };
}

function readSite(
  value: unknown,
  name: string,
  reading: Reading,
): Validated<EnvironmentKeys> & { environment?: Environment } {
  const site = validate(environmentSchema, value, "env", reading);
  const environment = site.keys && environmentOf(site.keys, name);
  if (environment) reading.problems.push(...checkSite(environment));
  return { ...site, environment };
}

/** An environment that is given by name becomes the origin of the `env` keys. */
function findSite(env: unknown, directory: string, origin: Origin): { value: unknown; name: string } {
  const given = objectOf(env, "env");
  if (typeof given !== "string" && typeof given !== "number") return { value: given, name: "default" };
  const name = String(given).trim();
  const folder = join(directory, "environments");
  const listed = existsSync(folder)
    ? readdirSync(folder).filter((file) => EXTENSIONS.includes(parse(file).ext))
    : [];
  const [file, second] = listed.filter((candidate) => candidate === name || parse(candidate).name === name);
  if (second)
    throw new InputError([
      { key: "env", message: `both ${file} and ${second} are in ${folder}`, remedy: "Keep one." },
    ]);
  if (!file) {
    const others =
      listed.length > 0 ? `, or name one of ${listed.map((other) => parse(other).name).join(", ")}` : "";
    throw new InputError([
      { key: "env", message: `there is no ${join(folder, name)}.yaml`, remedy: `Write that file${others}.` },
    ]);
  }
  const source = readSource(join(folder, file));
  origin.roots.env = { source, path: [] };
  return { value: source.value, name: parse(file).name };
}

function objectOf(value: unknown, key: "env" | "cluster"): unknown {
  if (value === undefined || value === null || value === "") {
    const what = key === "env" ? "the name of a file in environments/, or its keys" : "the cluster's keys";
    throw new InputError([
      { key, message: "is missing", remedy: `Add PROJECT:${key} to the stack's config: ${what}.` },
    ]);
  }
  if (value === SEALED) {
    const remedy = "Keep it in plain text, and encrypt single values with pulumi config set --path --secret.";
    throw new InputError([
      { key, message: "is encrypted as a whole, but most of it is stored and shown in the clear", remedy },
    ]);
  }
  return parsedIfJson(value, key);
}

function attempt<Result>(problems: Problem[], work: () => Result): Result | undefined {
  try {
    return work();
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    problems.push(...error.problems);
    return undefined;
  }
}

/**
 * The stack file only gives problems their line numbers, as the values come from Pulumi. So a file that can't be read
 * is no error.
 */
function rootsIfReadable(file: string): Origin["roots"] {
  return attempt([], () => rootsOf(readSource(file))) ?? {};
}
