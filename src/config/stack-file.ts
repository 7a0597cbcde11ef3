import { dirname } from "node:path";
import { InputError, type Problem } from "../model/errors.js";
import type { Origin, Root } from "./origin.js";
import { projectFileAbove } from "./project-root.js";
import { clusterSchema } from "./schema/cluster.js";
import { parseSource, type Source } from "./source.js";
import { fold, isMap } from "./spelling.js";
import { readTextFile } from "./text-file.js";

/** The keys of a stack file's `config` that are drover's. */
export interface StackKeys {
  env: string;
  cluster: string;
}

export function readSource(file: string): Source {
  return parseSource(readTextFile(file), file);
}

export function configOf({ value }: Source): Record<string, unknown> {
  return isMap(value) && isMap(value.config) ? value.config : {};
}

/** The prefix is the Pulumi project's name. Where several have a `cluster`, `project` decides. */
export function stackKeysOf(source: Source, project?: () => string | undefined): StackKeys {
  const { file } = source;
  const names = Object.keys(configOf(source));
  const clusters = names.filter((name) => /(^|:)cluster$/.test(name));
  const own = clusters.length > 1 ? `${project?.()}:cluster` : clusters[0];
  const cluster = clusters.find((name) => name === own);
  if (cluster) return { cluster, env: cluster.replace(/cluster$/, "env") };
  if (clusters.length > 1) {
    const message = `has ${clusters.join(" and ")}, and no Pulumi.yaml says which is the project's`;
    throw new InputError([
      { file, message, remedy: "Keep the file in its Pulumi project, or take one out." },
    ]);
  }
  const misspelt = names.find((name) => /(^|:)clusters?$/.test(fold(name)));
  const remedy = misspelt
    ? `Pulumi looks this key up to the letter: rename ${misspelt} so that it ends in :cluster.`
    : "A stack file has config: at the top, and PROJECT:env and PROJECT:cluster below it.";
  throw new InputError([{ file, message: "has no PROJECT:cluster under config", remedy }]);
}

/**
 * Keys of the cluster that stand beside it. Pulumi takes them for settings of their own, and a
 * cluster that lost its `nodes` to a slip of indentation would lose its workers.
 */
export function strayKeys(source: Source, clusterKey: string): Problem[] {
  const config = configOf(source);
  const cluster = config[clusterKey];
  const prefix = clusterKey.replace(/cluster$/, "");
  const inside = new Set(Object.keys(isMap(cluster) ? cluster : {}).map(fold));
  const absent = new Set(
    Object.keys(clusterSchema.shape)
      .map(fold)
      .filter((name) => !inside.has(name)),
  );
  return Object.keys(config)
    .filter((name) => absent.has(fold(name.startsWith(prefix) ? name.slice(prefix.length) : name)))
    .map((name) => ({
      file: source.file,
      line: source.places.get(`.config.${fold(name)}`)?.line,
      message: `${name} stands beside ${clusterKey}, where it has no effect`,
      remedy: `Indent it below ${clusterKey}, with no prefix.`,
    }));
}

/** Pulumi gives a program only the keys that bear its project's name, which those of a copied file may not. */
export function refuseForeignPrefix({ file, places }: Source, clusterKey: string): void {
  const project = projectNameFor(file);
  if (!project || [`${project}:cluster`, "cluster"].includes(clusterKey)) return;
  throw new InputError([
    {
      file,
      line: places.get(`.config.${fold(clusterKey)}`)?.line,
      message: `${clusterKey} is not a key of this Pulumi project, which is named ${project}`,
      remedy: `Write ${project}:cluster and ${project}:env.`,
    },
  ]);
}

export function projectNameFor(stackFile: string): string | undefined {
  const file = projectFileAbove(dirname(stackFile));
  const project = file ? readSource(file).value : undefined;
  return isMap(project) ? String(project.name) : undefined;
}

/** Where `env` and `cluster` are written. Pulumi takes each whole: from the stack file, or else from Pulumi.yaml. */
export function rootsOf(stack: Source): Required<Origin["roots"]> {
  const own = Object.keys(configOf(stack));
  const shared = own.some((name) => /(^|:)clusters?$/.test(fold(name)))
    ? undefined
    : projectRootOf(stack, "cluster");
  const project = (): string | undefined => projectNameFor(stack.file);
  const keys = shared
    ? { env: own.includes("env") ? "env" : `${project()}:env`, cluster: "" }
    : stackKeysOf(stack, project);
  const inStack = (key: string): Root => ({ source: stack, path: ["config", key] });
  return {
    env: (!own.includes(keys.env) && projectRootOf(stack, "env")) || inStack(keys.env),
    cluster: shared ?? inStack(keys.cluster),
  };
}

function projectRootOf(stack: Source, key: keyof StackKeys): Root | undefined {
  const file = projectFileAbove(dirname(stack.file));
  if (!file) return undefined;
  const source = readSource(file);
  const config = configOf(source);
  const name = [`${projectNameFor(stack.file)}:${key}`, key].find((each) => config[each] !== undefined);
  if (!name) return undefined;
  const entry = config[name];
  // A map stands under `value` or `default`. With neither, the key is only declared.
  const inner = isMap(entry) ? ["value", "default"].filter((each) => each in entry).slice(0, 1) : undefined;
  return inner?.length === 0 ? undefined : { source, path: ["config", name, ...(inner ?? [])], stack };
}

export function valueAt({ source, path }: Root): unknown {
  return path.reduce((value, step) => (isMap(value) ? value[step] : undefined), source.value);
}
