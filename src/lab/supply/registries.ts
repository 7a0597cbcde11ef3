import { copyFile, link, mkdir, readFile, realpath, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { run } from "../shell.js";
import { condaInstall, goProgram } from "./tools.js";

export interface GoBuild {
  /** The file to make, or with `paths` the folder. */
  program: string;
  /** `module@version`, or `module@>=version` for the nearest that is served. */
  modules: string[];
  /** The import path of a main package, of several, or of a package of tests; or the text of a main.go. */
  main: { path: string } | { paths: string[] } | { tests: string } | { source: string };
  /** Values for the linker's `-X`. */
  stamps?: Record<string, string>;
  cgo?: boolean;
  tags?: string[];
  /** Kubernetes' module points at folders that it does not hold. They are published apart, under this version. */
  staging?: string;
}

export interface CondaPackages {
  /** `name=version`. */
  packages: string[];
  programs: string[];
}

/** Programs from the package registries, reached as the machine's own configuration says. */
export type RegistrySource = { go: GoBuild[] } | { conda: CondaPackages };

/** Where the lab's programs spend their time. Most other code, such as the clouds' SDKs, never runs. */
const BUSY_PACKAGES = [
  "std",
  "github.com/pulumi/pulumi/...",
  "google.golang.org/protobuf/...",
  "k8s.io/apimachinery/...",
  "k8s.io/apiserver/...",
];

/** Inlining costs a fifth of the compiler's time, so only busy packages get it. The linker would drop debugging data. */
const COMPILER_FLAGS = [
  "-gcflags=all=-dwarf=false -l",
  ...BUSY_PACKAGES.map((pattern) => `-gcflags=${pattern}=-dwarf=false`),
];

export async function fromRegistries(source: RegistrySource, folder: string): Promise<void> {
  if ("conda" in source) return fromConda(source.conda, folder);
  for (const build of source.go) await fromGo(build, folder);
}

async function fromGo(build: GoBuild, folder: string): Promise<void> {
  const { program, modules, main, stamps, cgo, tags = [], staging } = build;
  const cwd = join(folder, ".module");
  await mkdir(cwd);
  const compiler = await goProgram();
  // "direct" is taken out of GOPROXY, because with it Go would go past a proxy that has refused a module.
  const proxies = (await run([compiler, "env", "GOPROXY"])).replace(/[,|]direct$/, "");
  const env = {
    GOPROXY: proxies,
    GOFLAGS: "-buildvcs=false -mod=mod",
    // The compiler is faster when it collects garbage only as memory runs out.
    GOGC: "off",
    GOMEMLIMIT: "3GiB",
    GOTOOLCHAIN: "auto",
    CC: "gcc",
    CGO_ENABLED: cgo ? "1" : "0",
  };
  const go = (...args: string[]): Promise<string> => run([compiler, ...args], { cwd, env });
  const stamped = Object.entries(stamps ?? {}).map(([name, value]) => `-X ${name}=${value}`);
  const options = [
    ...COMPILER_FLAGS,
    `-ldflags=${["-s", "-w", ...stamped].join(" ")}`,
    `-tags=${tags.join()}`,
    "-o",
  ];

  await go("mod", "init", "lab");
  if (staging) {
    const manifest = await readFile(await go("list", "-m", "-f", "{{.GoMod}}", ...modules), "utf8");
    const staged = manifest.match(/\S+(?= => \.\/staging)/g) ?? [];
    const replaces = staged.map((name) => `-replace=${name}=${name}@${staging}`);
    await go("mod", "edit", ...modules.map((module) => `-require=${module}`), ...replaces);
  } else {
    await go("get", ...modules);
  }
  if ("source" in main) await writeFile(join(cwd, "main.go"), main.source);
  const target = join(folder, program);
  if ("paths" in main) await go("build", ...options, `${target}/`, ...main.paths);
  else if ("tests" in main) await go("test", "-c", "-vet=off", ...options, target, main.tests);
  else await go("build", ...options, target, "path" in main ? main.path : ".");
  await rm(cwd, { recursive: true });
}

async function fromConda({ packages, programs }: CondaPackages, folder: string): Promise<void> {
  const prefix = join(folder, ".prefix");
  await condaInstall(prefix, packages);
  for (const program of programs) {
    const [from, to] = [await realpath(join(prefix, "bin", program)), join(folder, program)];
    await link(from, to).catch(() => copyFile(from, to));
  }
  await rm(prefix, { recursive: true });
}
