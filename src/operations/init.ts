import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { isHostLabel } from "../config/schema/names.js";
import { InputError, messageOf } from "../model/errors.js";
import { DEFAULT_KUBERNETES_VERSION } from "../model/releases.js";
import { lines } from "../render/files.js";

export interface InitOptions {
  /** The Pulumi project's name. @default the folder's */
  name?: string;
  /** The first stack, and its cluster. @default "dev" */
  stack?: string;
  /** What package.json asks npm for: a version, a git URL or `file:` and a tarball. @default this drover's own source */
  dependency?: string;
  /** Writes a TypeScript program that makes the Cluster, to which you can add. */
  typescript?: boolean;
}

const PACKAGE = fileURLToPath(new URL("../..", import.meta.url));

/** Backups and kubeconfigs open a cluster to whoever has them. */
const IGNORED = ["node_modules", "*.age", "kubeconfig", "*.kubeconfig"];

function readJson(
  file: string,
): Partial<Record<"dependencies" | "devDependencies", Record<string, string>>> | undefined {
  return existsSync(file) ? JSON.parse(readFileSync(file, "utf8")) : undefined;
}

/**
 * Where a new project gets drover from. It is never the bare name, as a registry's package called drover need not be
 * this one.
 */
function ownDependency(): string {
  const host = resolve(PACKAGE, "../..");
  const asked =
    basename(dirname(PACKAGE)) === "node_modules"
      ? readJson(join(host, "package.json"))?.dependencies?.drover
      : undefined;
  if (!asked) return `file:${resolve(PACKAGE)}`;
  return asked.startsWith("file:") ? `file:${resolve(host, asked.slice("file:".length))}` : asked;
}

function filesOf(
  name: string,
  stack: string,
  dependency: string,
  typescript: boolean,
): Record<string, string> {
  const values: Record<string, string> = {
    PROJECT: name,
    STACK: stack,
    VERSION: DEFAULT_KUBERNETES_VERSION,
    TYPESCRIPT: String(typescript),
  };
  const template = (file: string): string =>
    readFileSync(new URL(`./templates/${file}`, import.meta.url), "utf8").replace(
      /__([A-Z]+)__/g,
      (_, key: string) => values[key] ?? "",
    );
  const { dependencies, devDependencies } = readJson(join(PACKAGE, "package.json")) ?? {};
  const own = { ...dependencies, ...devDependencies };
  const like = (...names: string[]): object => Object.fromEntries(names.map((each) => [each, own[each]]));
  const manifest = {
    name: name.toLowerCase(),
    private: true,
    // Pulumi compiles TypeScript to CommonJS.
    ...(typescript ? { type: "commonjs", main: "index.ts" } : { type: "module", main: "index.js" }),
    // Pulumi's language host looks for its SDK in the project itself.
    dependencies: {
      ...like("@pulumi/pulumi", ...(typescript ? ["@pulumi/kubernetes"] : [])),
      drover: dependency,
    },
    ...(typescript && { devDependencies: like("@types/node", "typescript") }),
  };
  const program: Record<string, string> = typescript
    ? { "index.ts": template("index.ts.txt"), "tsconfig.json": template("tsconfig.json.txt") }
    : { "index.js": 'export * from "drover/program";\n' };
  return {
    "Pulumi.yaml": template("project.yaml"),
    [`Pulumi.${stack}.yaml`]: template("stack.yaml"),
    "environments/main.yaml": template("environment.yaml"),
    ...program,
    "package.json": `${JSON.stringify(manifest, null, 2)}\n`,
    ".gitignore": lines(...IGNORED),
  };
}

/** The folder's own package.json, as `npm install` of drover leaves it, is completed rather than refused. */
function mergedManifest(file: string, fresh: string): string {
  const [old, wanted] = [JSON.parse(readFileSync(file, "utf8")), JSON.parse(fresh)];
  const merged = { ...wanted, ...old, type: wanted.type, main: wanted.main };
  for (const key of ["dependencies", "devDependencies"].filter((each) => wanted[each]))
    merged[key] = { ...wanted[key], ...old[key] };
  return `${JSON.stringify(merged, null, 2)}\n`;
}

function mergedIgnores(file: string): string {
  const old = readFileSync(file, "utf8");
  const missing = IGNORED.filter((pattern) => !old.split(/\r?\n/).includes(pattern));
  return missing.length === 0 ? old : old.replace(/[^\n]$/, "$&\n") + lines(...missing);
}

/** Writes a new project, and overwrites nothing of an old one. Returns the files' paths within it. */
export function init(folder: string, options: InitOptions = {}): string[] {
  const dir = resolve(folder);
  const {
    name = basename(dir)
      .replace(/[^\w.-]+/g, "-")
      .replace(/^[^a-z]+/i, "") || "clusters",
    stack = "dev",
  } = options;
  const problems = [];
  if (!/^[a-z][\w.-]{0,99}$/i.test(name)) {
    problems.push({
      message: `"${name}" is not a project name`,
      remedy: "Start with a letter, and use letters, digits, dots, hyphens and underscores.",
    });
  }
  if (!/^[a-z][a-z0-9.-]{0,31}$/.test(stack) || !stack.split(".").every(isHostLabel)) {
    problems.push({
      message: `"${stack}" can't name a cluster`,
      remedy: "Start with a letter, and use lower-case letters, digits, and inner hyphens and dots.",
    });
  }
  const files = filesOf(name, stack, options.dependency ?? ownDependency(), options.typescript ?? false);
  const present = Object.keys(files).filter((file) => existsSync(join(dir, file)));
  for (const file of present.filter((each) => each !== "package.json" && each !== ".gitignore")) {
    problems.push({ file: join(folder, file), message: "is already there", remedy: "Give an empty folder." });
  }
  if (problems.length > 0) throw new InputError(problems);

  try {
    if (present.includes("package.json"))
      files["package.json"] = mergedManifest(join(dir, "package.json"), files["package.json"] ?? "");
    if (present.includes(".gitignore")) files[".gitignore"] = mergedIgnores(join(dir, ".gitignore"));
    mkdirSync(join(dir, "environments"), { recursive: true });
    for (const [file, text] of Object.entries(files)) writeFileSync(join(dir, file), text);
  } catch (error) {
    throw new InputError([
      {
        file: folder,
        message: `can't take a project: ${messageOf(error)}`,
        remedy: "Give an empty folder of your own.",
      },
    ]);
  }
  return Object.keys(files);
}
