import { InputError, type Problem } from "../model/errors.js";
import { MASTER_GROUP, type Spec } from "../model/spec.js";
import type { Place, Source } from "./source.js";
import { fold, isMap } from "./spelling.js";

/** Where in a file the `env` or the `cluster` keys are. */
export interface Root {
  source: Source;
  /** The keys that lead there. */
  path: string[];
  /** The stack file, if the keys are not in it but in Pulumi.yaml. */
  stack?: Source;
}

/** Where a spec's keys were written. */
export interface Origin {
  roots: { env?: Root; cluster?: Root };
  written?: { env: unknown; cluster: unknown };
  /** The keys that are there with no value. */
  empty?: string[];
}

const origins = new WeakMap<Spec, Origin>();

export function rememberOrigin(spec: Spec, origin: Origin): Spec {
  origins.set(spec, origin);
  return spec;
}

export function originOf(spec: Spec): Origin | undefined {
  return origins.get(spec);
}

/** Runs `work`, and adds file and line to the problems that it finds with a spec from this module. */
export function located<Result>(spec: Spec, work: () => Result): Result {
  try {
    return work();
  } catch (error) {
    throw locateError(spec, error);
  }
}

/** The same error, with file and line if it is an InputError about a spec from this module. */
export function locateError(spec: Spec, error: unknown): unknown {
  const origin = origins.get(spec);
  return origin && error instanceof InputError ? refusal(origin, error.problems) : error;
}

/** One error with every problem in its place, each said once, in the order of the files. */
export function refusal(origin: Origin, problems: Problem[]): InputError {
  const distinct = new Map<string, Problem>();
  for (const problem of problems.map((problem) => locate(origin, problem))) {
    distinct.set(`${problem.key} ${problem.message}`, problem);
  }
  const inOrder = (a: Problem, b: Problem): number =>
    (a.file ?? "").localeCompare(b.file ?? "") || (a.line ?? 0) - (b.line ?? 0);
  return new InputError([...distinct.values()].sort(inOrder));
}

export function placeOf({ roots }: Origin, key: string): (Place & { file: string }) | undefined {
  const [top, ...steps] = key.split(".");
  const root = top === "env" || top === "cluster" ? roots[top] : undefined;
  const place = root?.source.places.get(["", ...root.path, ...steps].map(fold).join("."));
  return root && place && { ...place, file: root.source.file };
}

function locate(origin: Origin, problem: Problem): Problem {
  if (!problem.key || problem.file) return problem;
  const layers = origin.empty?.includes(problem.key) ? [] : layersOf(problem.key);
  const key = layers.find((layer) => isWritten(origin, layer)) ?? problem.key;
  for (const steps = key.split("."); steps.length > 0; steps.pop()) {
    const place = placeOf(origin, steps.join("."));
    if (place) return { ...problem, key, file: place.file, line: place.line };
  }
  return { ...problem, key };
}

/** A group's setting may have been written in any of the places that the group inherits from. */
function layersOf(key: string): string[] {
  if (key === "cluster.groups.worker.count") return [key, "cluster.nodes"];
  const [, group, field] =
    /^cluster\.(?:groups\.)?((?<=groups\.)[^.]+|master)\.(\w+|kubelet\..+)$/.exec(key) ?? [];
  if (!field || field === "count") return [];
  const role = group === MASTER_GROUP ? "master" : "worker";
  const shared = field.startsWith("kubelet.") ? [`cluster.${field}`] : [];
  return [key, `cluster.${role}.${field}`, `env.node.${role}.${field}`, ...shared];
}

function isWritten({ written }: Origin, key: string): boolean {
  const below = (value: unknown, step: string): unknown =>
    isMap(value) ? value[step] : Array.isArray(value) ? value[Number(step)] : undefined;
  return key.split(".").reduce<unknown>(below, written) !== undefined;
}
