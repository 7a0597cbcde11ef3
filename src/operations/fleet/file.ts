import { statSync } from "node:fs";
import { basename, dirname, join, parse, resolve } from "node:path";
import { z } from "zod";
import { projectFileAbove } from "../../config/project-root.js";
import { words } from "../../config/schema/kit.js";
import { matching, text } from "../../config/schema/names.js";
import type { Source } from "../../config/source.js";
import { fold, isMap, nearest } from "../../config/spelling.js";
import { readSource } from "../../config/stack-file.js";
import { validate } from "../../config/validate.js";
import { InputError, type Problem } from "../../model/errors.js";
import type { JsonObject } from "../../model/spec.js";
import { findCycle } from "./order.js";
import { referencesIn } from "./references.js";

export interface FleetMember {
  name: string;
  /** `project/stack`, which is what the backend knows it by, whatever the file calls it. */
  id: string;
  project: string;
  stack: string;
  dir: string;
  /** Folders and files that make up its program. */
  sources: string[];
  /** The names of the stacks that it depends on, including those whose outputs its config takes. */
  dependsOn: string[];
  config: JsonObject;
}

export interface Fleet {
  name: string;
  file: string;
  members: FleetMember[];
}

const NAME = /^\w[\w.-]{0,99}$/;
const NAME_RULE = "up to 100 letters, digits, dots, hyphens and underscores";
const name = matching("name", NAME_RULE, NAME);

const entrySchema = z.object({
  dir: text,
  stack: name.optional(),
  dependsOn: words(name).prefault([]),
  sources: z.array(text).prefault([]),
  config: z
    .custom<JsonObject>(isMap, {
      message: "is not a map",
      params: { remedy: "Write it as key: value pairs." },
    })
    .optional(),
});

const fleetSchema = z.object({
  name: name.optional(),
  stacks: z.record(
    z.string().refine((key) => NAME.test(key), {
      message: "is not a valid name",
      params: { remedy: `Use ${NAME_RULE}.` },
    }),
    entrySchema,
  ),
});

/** Reads and checks a fleet file. Throws one InputError with every problem. */
export function loadFleet(path = "fleet.yaml"): Fleet {
  const file = resolve(path);
  const source = readSource(file);
  const problems: Problem[] = [];
  const { keys } = validate(fleetSchema, source.value, "fleet", { problems, typedAs: () => undefined });
  if (!keys || problems.length > 0) throw refusal(source, problems);

  const members = Object.entries(keys.stacks).map(([name, entry]) =>
    memberOf(name, entry, dirname(file), problems),
  );
  problems.push(...graphProblems(members));
  if (problems.length > 0) throw refusal(source, problems);
  return { name: keys.name ?? parse(file).name, file, members };
}

function memberOf(
  name: string,
  entry: z.output<typeof entrySchema>,
  base: string,
  problems: Problem[],
): FleetMember {
  const { stack = name, config = {} } = entry;
  const at = `stacks.${name}`;
  const dir = resolve(base, entry.dir);
  const projectFile = projectFileAbove(dir);
  const found = projectFile && dirname(projectFile) === dir ? readSource(projectFile).value : undefined;
  const { name: project = "", main = "." } = isMap(found) ? found : {};
  if (!NAME.test(String(project))) {
    problems.push({
      key: `${at}.dir`,
      message: `${dir} has no Pulumi.yaml with a project's name`,
      remedy: "Give the folder of a Pulumi project, relative to this file.",
    });
  }
  const sources = entry.sources.map((path) => resolve(base, path));
  for (const path of sources.filter((each) => !statSync(each, { throwIfNoEntry: false }))) {
    problems.push({ key: `${at}.sources`, message: `${path} does not exist`, remedy: "Check the path." });
  }
  const program = resolve(dir, String(main));
  const producers = referencesIn(config, `${at}.config`, problems).flatMap((reference) =>
    "fromStack" in reference ? reference.fromStack : [],
  );
  return {
    name,
    id: `${project}/${stack}`,
    project: String(project),
    stack,
    dir,
    sources: [dir, ...(join(program, "/").startsWith(join(dir, "/")) ? [] : [program]), ...sources],
    dependsOn: [...new Set([...entry.dependsOn, ...producers])],
    config,
  };
}

function* graphProblems(members: FleetMember[]): Generator<Problem> {
  const names = members.map(({ name }) => name);
  for (const { name, id, project, dependsOn } of members) {
    const key = `stacks.${name}`;
    for (const unknown of dependsOn.filter((other) => !names.includes(other))) {
      yield {
        key,
        message: `depends on a stack that is not listed: ${name} -> ${unknown}`,
        remedy: hint(unknown, names),
      };
    }
    const first = members.find((other) => other.id === id)?.name;
    if (project && first !== name) {
      yield {
        key,
        message: `is the same stack as ${first}: ${id}`,
        remedy: "Give it another `stack`, or take one out.",
      };
    }
  }
  const cycle = findCycle(new Map(members.map(({ name, dependsOn }) => [name, dependsOn])));
  if (cycle) {
    yield {
      key: `stacks.${cycle[0]}`,
      message: `depends on itself: ${cycle.join(" -> ")}`,
      remedy: "Take one of these dependencies out.",
    };
  }
}

function hint(unknown: string, names: string[]): string {
  const meant = nearest(unknown, names);
  return meant ? `Did you mean ${meant}?` : `The stacks are ${names.join(", ")}.`;
}

function refusal({ file, places }: Source, problems: Problem[]): InputError {
  const placed = problems.map(({ key = "", ...problem }): Problem => {
    const steps = key.replace(/^fleet\.?/, "").split(".");
    const lines = steps.map(
      (_, depth) => places.get(["", ...steps.slice(0, depth + 1)].map(fold).join("."))?.line,
    );
    const remedy = problem.remedy.replace("docs/configuration.md", "docs/fleet.md");
    return { ...problem, remedy, file, line: lines.findLast(Boolean), key: steps.join(".") };
  });
  return new InputError(placed);
}

/** The members with these names, or all if there are none. */
export function select({ file, members }: Fleet, names: string[] = []): FleetMember[] {
  const known = members.map(({ name }) => name);
  const problems = names
    .filter((name) => !known.includes(name))
    .map((name) => ({ message: `${basename(file)} lists no stack ${name}`, remedy: hint(name, known) }));
  if (problems.length > 0) throw new InputError(problems);
  return members.filter(({ name }) => names.length === 0 || names.includes(name));
}

export function withDependencies({ members }: Fleet, chosen: FleetMember[]): FleetMember[] {
  const names = new Set(chosen.map(({ name }) => name));
  for (const name of names) {
    for (const other of members.find((member) => member.name === name)?.dependsOn ?? []) names.add(other);
  }
  return members.filter(({ name }) => names.has(name));
}
