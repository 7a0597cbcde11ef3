/** Go and micromamba, with which the lab gets what it can't download. Each comes from PATH if it is there. */
import { join } from "node:path";
import semver from "semver";
import { messageOf, OperationError } from "../../model/errors.js";
import { cached, cacheFolder } from "../cache.js";
import { withLock } from "../lock.js";
import { findOnPath, run } from "../shell.js";
import { type Download, download } from "./download.js";

const GO_VERSION = "1.26.8";
/** From this version on, Go fetches the newer one that a module asks for. */
const OLDEST_GO = "1.21.0";
const MICROMAMBA_VERSION = "2.9.0-0";
const IS_ARM = process.arch === "arm64";

function downloaded(name: string, source: Download): Promise<string> {
  if (process.env.DROVER_LAB_SOURCE)
    return Promise.reject(new OperationError("DROVER_LAB_SOURCE forbids downloads."));
  return cached({ name, inputs: source, title: `downloading ${name}` }, (folder) => download(source, folder));
}

export async function condaClient(): Promise<string> {
  const installed = ["micromamba", "mamba", "conda"].find((name) => findOnPath(name));
  if (installed) return installed;
  const file = `micromamba-${process.platform === "darwin" ? "osx" : "linux"}-${IS_ARM ? (process.platform === "darwin" ? "arm64" : "aarch64") : "64"}`;
  const url = `https://github.com/mamba-org/micromamba-releases/releases/download/${MICROMAMBA_VERSION}/${file}`;
  try {
    return join(await downloaded("micromamba", { url, checksumsUrl: `${url}.sha256` }), file);
  } catch (error) {
    throw new OperationError(
      `The lab needs micromamba, and can't download it: ${messageOf(error)}\n  Put it on PATH.`,
    );
  }
}

/** Installs conda-forge's packages in `prefix`. */
export async function condaInstall(prefix: string, packages: string[]): Promise<void> {
  const root = join(cacheFolder(), "mamba");
  const create = [
    await condaClient(),
    "create",
    "-q",
    "-y",
    "--no-deps",
    "-p",
    prefix,
    "-c",
    "conda-forge",
    ...packages,
  ];
  await withLock(`${root}.lock`, () => run(create, { env: { MAMBA_ROOT_PREFIX: root } }));
}

export async function goProgram(): Promise<string> {
  const installed = findOnPath("go") && semver.coerce(await run(["go", "env", "GOVERSION"]));
  if (installed && semver.gte(installed, OLDEST_GO)) return "go";
  const url = `https://dl.google.com/go/go${GO_VERSION}.${process.platform}-${IS_ARM ? "arm64" : "amd64"}.tar.gz`;
  const fromConda = async (): Promise<string> => {
    const entry = { name: "go", inputs: "conda-forge", title: "fetching Go" };
    return join(
      await cached(entry, (folder) => condaInstall(join(folder, "prefix"), ["go>=1.26"])),
      "prefix",
    );
  };
  return join(
    await downloaded("go", { url, checksumsUrl: `${url}.sha256` }).catch(fromConda),
    "go",
    "bin",
    "go",
  );
}
