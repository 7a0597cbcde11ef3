import { existsSync, readdirSync, statSync } from "node:fs";
import { basename, dirname, join, relative, resolve } from "node:path";
import { execa } from "execa";
import { projectFileAbove } from "../config/project-root.js";
import { isMap } from "../config/spelling.js";
import { readSource } from "../config/stack-file.js";
import { InputError } from "../model/errors.js";
import { type StackConfig, StackDocument } from "./document.js";

/**
 * Which stack to work on, and where its config is: in a Pulumi project (the default), in a lone stack
 * `file`, or in a `config` object. What only reads the state needs none of them.
 */
export interface StackTarget {
  /** @default the project's selected stack, its only one, or the one that `file` is named after */
  stack?: string;
  /** The project, or the folder that the paths in `config` start from. @default the working folder */
  dir?: string;
  file?: string;
  config?: StackConfig;
  /** Where the program has several Clusters: one's name, or its resource name. @default the one named "cluster" */
  cluster?: string;
  /** The Pulumi project's name, where there is no Pulumi.yaml. @default "drover" */
  project?: string;
  /** The state backend's URL. @default Pulumi's own choice */
  backend?: string;
  /** Laid over the environment of the engine and of hooks. Verbs that start no engine log in to Vault as this process. */
  envVars?: Record<string, string>;
}

export interface Source {
  stack: string;
  cluster?: string;
  project: string;
  dir: string;
  /** `dir` holds a Pulumi project, whose own program is the one to run. */
  hasProject: boolean;
  /** Where the stack file is, or would be. */
  file?: string;
  document?: StackDocument;
  envVars: Record<string, string>;
}

interface Project {
  dir: string;
  name: string;
  configDir: string;
}

const STACK_FILE = /^Pulumi\.(.+)\.(?:ya?ml|json)$/;
const EXTENSIONS = ["yaml", "yml", "json"];

function refuse(message: string, remedy: string): never {
  throw new InputError([{ message, remedy }]);
}

function projectAbove(start: string): Project | undefined {
  const file = projectFileAbove(start);
  if (!file) return undefined;
  const dir = dirname(file);
  const { value } = readSource(file);
  const { name, stackConfigDir } = isMap(value) ? value : ({} as Record<string, unknown>);
  if (typeof name !== "string")
    refuse(`${file} gives the project no name`, "Add a line such as `name: clusters`.");
  return { dir, name, configDir: resolve(dir, String(stackConfigDir ?? ".")) };
}

async function defaultStack(project: Project, env: Record<string, string>): Promise<string> {
  const selected = await execa("pulumi", ["stack", "--show-name", "--non-interactive"], {
    cwd: project.dir,
    env,
    reject: false,
  });
  if (!selected.failed && selected.stdout.trim()) return selected.stdout.trim();
  const files = existsSync(project.configDir) ? readdirSync(project.configDir) : [];
  const names = files.flatMap((file) => STACK_FILE.exec(file)?.[1] ?? []);
  if (names.length === 1 && names[0]) return names[0];
  return refuse(
    "no stack is selected",
    `Name one with -s${names.length > 0 ? `: ${names.join(", ")}` : ""}.`,
  );
}

function checkedName(stack: string | undefined): string {
  if (stack === undefined)
    refuse(
      "no stack was named, and there is no Pulumi project here",
      "Name one with -s, or run `drover init`.",
    );
  if (/^(\w[\w.-]*\/){0,2}\w[\w.-]*$/.test(stack)) return stack;
  return refuse(`"${stack}" is not a stack name`, "Use letters, digits, dots, hyphens and underscores.");
}

export async function resolveSource(target: StackTarget): Promise<Source> {
  return { ...(await findSource(target)), cluster: target.cluster };
}

async function findSource(target: StackTarget): Promise<Source> {
  const dir = resolve(target.dir ?? ".");
  if (!statSync(dir, { throwIfNoEntry: false })?.isDirectory())
    refuse(`${dir} is not a folder`, "Check the path.");
  if (target.file && target.config) refuse("both a file and a config were given", "Give one of them.");
  const envVars = { ...target.envVars, ...(target.backend && { PULUMI_BACKEND_URL: target.backend }) };
  const named = target.project ?? /^[^/]+\/([^/]+)\//.exec(target.stack ?? "")?.[1];

  if (target.file) {
    const file = resolve(dir, target.file);
    const document = StackDocument.fromFile(file);
    const home = projectAbove(dirname(file));
    const project = home?.configDir === dirname(file) ? home : undefined;
    const stack = checkedName(target.stack ?? STACK_FILE.exec(basename(file))?.[1]);
    const name = project?.name ?? document.project ?? named ?? "drover";
    const ownSite = !project && existsSync(join(dirname(file), "environments"));
    return {
      stack,
      project: name,
      dir: home && !ownSite ? home.dir : dirname(file),
      hasProject: Boolean(project),
      file,
      document,
      envVars,
    };
  }

  const found = target.config ? undefined : projectAbove(dir);
  const project = named === undefined || named === found?.name ? found : undefined;
  if (!project) {
    const name = named ?? "drover";
    const document = target.config && StackDocument.fromObject(target.config, name, dir);
    return { stack: checkedName(target.stack), project: name, dir, hasProject: false, document, envVars };
  }

  const stack = checkedName(target.stack ?? (await defaultStack(project, envVars)));
  const candidates = EXTENSIONS.map((extension) =>
    join(project.configDir, `Pulumi.${basename(stack)}.${extension}`),
  );
  const file = candidates.find(existsSync);
  const document = file === undefined ? undefined : StackDocument.fromFile(file);
  return {
    stack,
    project: project.name,
    dir: project.dir,
    hasProject: true,
    file: file ?? candidates[0],
    document,
    envVars,
  };
}

export function documentOf({ document, file, stack }: Source): StackDocument {
  if (document) return document;
  const message = file ? `${file} does not exist` : `there is no config for the stack ${stack} here`;
  return refuse(
    message,
    "Check the stack's name, run this in the project's folder, or give a stack file with -f.",
  );
}

/** The stack file of a project's stack, by default of its only one. It does not ask Pulumi. */
export function findStackFile({ dir = ".", stack }: Pick<StackTarget, "dir" | "stack">): string {
  const project = projectAbove(resolve(dir));
  if (!project) refuse("there is no Pulumi project here", "Give a stack file with -f.");
  const files = existsSync(project.configDir) ? readdirSync(project.configDir) : [];
  const names = files.flatMap((file) => STACK_FILE.exec(file)?.[1] ?? []);
  const wanted = stack === undefined ? (names.length === 1 ? names[0] : undefined) : basename(stack);
  const file = files.find((each) => wanted !== undefined && STACK_FILE.exec(each)?.[1] === wanted);
  if (file) return relative(".", join(project.configDir, file));
  return refuse(
    stack === undefined ? "no stack was named" : `${project.configDir} has no file for the stack ${stack}`,
    names.length > 0 ? `Name one with -s: ${names.join(", ")}.` : "Write one, or give it with -f.",
  );
}
