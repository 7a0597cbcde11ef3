import { copyFile, link, mkdir, realpath, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { OperationError } from "../../model/errors.js";
import { cacheFolder } from "../cache.js";
import { withLock } from "../lock.js";
import { findOnPath, run } from "../shell.js";

export interface GoBuild {
  program: string;
  /** `module@version`. */
  modules: string[];
  /** The main package's import path, or the text of a main.go. */
  main: { path: string } | { source: string };
  /** Values for the linker's `-X`. */
  stamps?: Record<string, string>;
  cgo?: boolean;
}

export interface CondaPackages {
  /** `name=version`. */
  packages: string[];
  programs: string[];
}

/** Programs from the package registries, reached as the machine's own configuration says. */
export type RegistrySource = { go: GoBuild[] } | { conda: CondaPackages };

export async function fromRegistries(source: RegistrySource, folder: string): Promise<void> {
  if ("conda" in source) return fromConda(source.conda, folder);
  for (const build of source.go) await fromGo(build, folder);
}

async function fromGo({ program, modules, main, stamps, cgo }: GoBuild, folder: string): Promise<void> {
  const cwd = join(folder, ".module");
  await mkdir(cwd);
  // "direct" is taken out of GOPROXY, because with it Go would go past a proxy that has refused a module.
  const proxies = (await run(["go", "env", "GOPROXY"])).replace(/[,|]direct$/, "");
  const env = { GOPROXY: proxies, GOFLAGS: "-buildvcs=false -mod=mod", CGO_ENABLED: cgo ? "1" : "0" };
  const go = (...args: string[]): Promise<string> => run(["go", ...args], { cwd, env });
  const flags = ["-s", "-w", ...Object.entries(stamps ?? {}).map(([name, value]) => `-X ${name}=${value}`)];

  if ("source" in main) await writeFile(join(cwd, "main.go"), main.source);
  await go("mod", "init", "lab");
  await go("get", ...modules);
  await go(
    "build",
    "-ldflags",
    flags.join(" "),
    "-o",
    join(folder, program),
    "path" in main ? main.path : ".",
  );
  await rm(cwd, { recursive: true });
}

async function fromConda({ packages, programs }: CondaPackages, folder: string): Promise<void> {
  const client = ["micromamba", "mamba", "conda"].find((name) => findOnPath(name));
  if (!client) throw new OperationError(`The lab needs micromamba to get ${packages[0]} from conda-forge.`);
  const prefix = join(folder, ".prefix");
  const root = join(cacheFolder(), "mamba");
  const create = [client, "create", "-q", "-y", "--no-deps", "-p", prefix, "-c", "conda-forge", ...packages];
  await withLock(`${root}.lock`, () => run(create, { env: { MAMBA_ROOT_PREFIX: root } }));
  for (const program of programs) {
    const [from, to] = [await realpath(join(prefix, "bin", program)), join(folder, program)];
    await link(from, to).catch(() => copyFile(from, to));
  }
  await rm(prefix, { recursive: true });
}
