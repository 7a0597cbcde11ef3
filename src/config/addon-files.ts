import { createHash } from "node:crypto";
import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join, posix } from "node:path";
import { digestOf } from "../model/digest.js";
import { InputError, type Problem } from "../model/errors.js";
import { deepMerge } from "../model/json.js";
import { identityOf, type KubeObject, ON_REMOVAL, onRemovalOf } from "../model/objects.js";
import { type Addon, isLocalChart, type JsonObject, type Spec } from "../model/spec.js";
import { type Found, type Purpose, parseKubeYaml } from "./kube-yaml.js";
import { isMap } from "./spelling.js";
import { readTextFile } from "./text-file.js";

/** An add-on with what its files hold. `values` includes those of `valuesFiles`. */
export interface LoadedAddon extends Addon {
  objects: KubeObject[];
  /** A digest of a local chart's files. */
  chartDigest?: string;
  /** A digest of all that the add-on's files hold. */
  filesDigest: string;
}

/** Some projects ship their CRDs in one file of several megabytes. */
const MAX_MANIFEST_BYTES = 32 * 1024 * 1024;

/** Reads the add-ons' files below `directory`. Throws one InputError with each add-on's first problem. */
export function loadAddons({ addons }: Pick<Spec, "addons">, directory: string): LoadedAddon[] {
  const problems: Problem[] = [];
  const seen = new Map<string, Found>();
  const loaded = addons.flatMap((addon, place) => {
    try {
      return [load(addon, new Files(directory, `cluster.addons.${place}`), seen)];
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      problems.push(...error.problems);
      return [];
    }
  });
  if (problems.length > 0) throw new InputError(problems);
  return loaded;
}

function refuse(problem: Problem): never {
  throw new InputError([problem]);
}

function load(addon: Addon, files: Files, seen: Map<string, Found>): LoadedAddon {
  const layers = addon.valuesFiles.flatMap((path) => files.documents(path, "valuesFiles")).map(valuesOf);
  const objects = addon.manifests.flatMap((path) => {
    const found = files.documents(path, "manifests").flatMap(itemsOf);
    // An empty file is refused, because one that a failed download has emptied would delete all the objects that it
    // held.
    if (found.length > 0) return found.map((item) => objectOf(item, seen));
    return refuse({ file: path, message: "holds no object", remedy: "Fill it, or take it off the list." });
  });
  const chart = addon.chart && isLocalChart(addon.chart) ? addon.chart : undefined;
  const chartDigest = chart && files.chartDigest(chart);
  return {
    ...addon,
    values: deepMerge([...layers, addon.values], { lists: "replace" }),
    objects,
    ...(chartDigest && { chartDigest }),
    filesDigest: digestOf([layers, objects, chartDigest, chart && files.hashIfThere(`${chart}/.helmignore`)]),
  };
}

/** A digest of what each add-on's files hold, by its name. Its own `values`, which may be secret, have no part. */
export function addonDigests(addons: LoadedAddon[]): Record<string, string> {
  return Object.fromEntries(addons.map(({ name, filesDigest }) => [name, filesDigest]));
}

/** A digest of a local chart's files as they are now. */
export function chartDigestOf(path: string, directory: string): string {
  return new Files(directory, "cluster.addons").chartDigest(path);
}

/** Whether a chart may render differently in the cluster than alone. Only a folder with no packed subchart can say no. */
export function mayLookIntoCluster(path: string, directory: string): boolean {
  const files = isLocalChart(path) ? new Files(directory, "cluster.addons").ofChart(path) : [];
  const looks = (file: string): boolean =>
    /\.(tgz|gz)$/.test(file) ||
    /\blookup\b|\.Capabilities|\.Release\.(Is|Revision)/.test(readFileSync(join(directory, file), "utf8"));
  return files.length === 0 || files.some(looks);
}

function valuesOf({ value, ...place }: Found): JsonObject {
  if (isMap(value)) return value as JsonObject;
  return refuse({ ...place, message: "is not a map of values", remedy: "Write the values as keys." });
}

function itemsOf(found: Found): Found[] {
  const { value } = found;
  if (!isMap(value) || !String(value.kind).endsWith("List") || !Array.isArray(value.items)) return [found];
  return value.items.map((item) => ({ ...found, value: item }));
}

function objectOf(found: Found, seen: Map<string, Found>): KubeObject {
  const { value, ...place } = found;
  const { status: _, ...fields } = isMap(value) ? value : ({} as Record<string, unknown>);
  if (String(fields.apiVersion).startsWith("kustomize.config.k8s.io/")) {
    const remedy =
      "Render it with `kubectl kustomize`, and list that file instead of this one and its folder.";
    refuse({ ...place, message: "is a kustomization, which only kustomize reads", remedy });
  }
  const name = isMap(fields.metadata) ? fields.metadata.name : undefined;
  if (![fields.apiVersion, fields.kind, name].every((field) => typeof field === "string" && field !== "")) {
    const remedy = "Give it apiVersion, kind and metadata.name. Render a template or kustomization first.";
    refuse({ ...place, message: "is not a Kubernetes object", remedy });
  }
  const object = fields as KubeObject;
  checkSecret(object, place);
  // An unknown value is refused, because a mistyped "keep" would have the object deleted.
  if (![undefined, "keep", "delete"].includes(onRemovalOf(object)))
    refuse({ ...place, message: `${ON_REMOVAL} is neither keep nor delete`, remedy: "Write one of them." });
  const identity = identityOf(object);
  const twin = seen.get(identity);
  if (twin)
    refuse({ ...place, message: `${identity} is also at ${twin.file}:${twin.line}`, remedy: "Keep one." });
  seen.set(identity, found);
  return object;
}

/** A Secret's `stringData` must be text. drover encodes it itself, and would store the number `0123` as "83". */
function checkSecret({ apiVersion, kind, stringData }: KubeObject, place: Omit<Found, "value">): void {
  if (apiVersion !== "v1" || kind !== "Secret" || stringData === undefined || stringData === null) return;
  if (!isMap(stringData))
    refuse({ ...place, key: "stringData", message: "is not a map", remedy: "Write its values as keys." });
  for (const [key, value] of Object.entries(stringData)) {
    if (typeof value !== "string" && value !== null)
      refuse({ ...place, key: `stringData.${key}`, message: "is not text", remedy: "Put it in quotes." });
  }
}

/** The files of one add-on. */
class Files {
  constructor(
    private readonly directory: string,
    private readonly key: string,
  ) {}

  /** The YAML documents of a file, or of a folder's YAML and JSON files in the order of their names. */
  documents(path: string, key: "manifests" | "valuesFiles"): Found[] {
    const files = this.isFolder(path, key)
      ? this.below(path).filter((file) => /\.(ya?ml|json)$/.test(file))
      : [path];
    return files.flatMap((file) => this.parse(file, key === "manifests" ? key : "values"));
  }

  chartDigest(path: string): string {
    return digestOf(this.ofChart(path).map((file) => [file, this.hashIfThere(file)]));
  }

  ofChart(path: string): string[] {
    const isFolder = this.isFolder(path, "chart");
    if (isFolder && !existsSync(join(this.directory, path, "Chart.yaml"))) {
      const remedy = "Name a chart's folder or archive. Plain objects go in manifests.";
      refuse({ key: `${this.key}.chart`, message: `${path} has no Chart.yaml`, remedy });
    }
    return isFolder ? this.below(path) : [path];
  }

  hashIfThere(file: string): string | undefined {
    const path = join(this.directory, file);
    return existsSync(path) ? createHash("sha256").update(readFileSync(path)).digest("hex") : undefined;
  }

  private isFolder(path: string, key: string): boolean {
    const stat = statSync(join(this.directory, path), { throwIfNoEntry: false });
    if (stat) return stat.isDirectory();
    const remedy = "Check the path. It starts at the project's folder.";
    return refuse({ key: `${this.key}.${key}`, message: `there is no ${path}`, remedy });
  }

  private below(folder: string): string[] {
    return readdirSync(join(this.directory, folder))
      .filter((name) => !name.startsWith("."))
      .sort()
      .map((name) => posix.join(folder, name))
      .flatMap((path) => (statSync(join(this.directory, path)).isDirectory() ? this.below(path) : [path]));
  }

  private parse(file: string, purpose: Purpose): Found[] {
    return parseKubeYaml(readTextFile(join(this.directory, file), MAX_MANIFEST_BYTES), file, purpose);
  }
}
