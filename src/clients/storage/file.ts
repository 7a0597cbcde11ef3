import { chmod, mkdir, readdir, readFile, rm, rmdir, stat } from "node:fs/promises";
import { homedir } from "node:os";
import { dirname, join, relative, resolve, sep } from "node:path";
import { writeAtomically } from "../../files/atomic.js";
import { FullDiskError, isDiskFull } from "../disk.js";
import { type Backend, safeguard } from "./store.js";

/** Pulumi keeps each object's metadata in a file beside it. */
const SIDECAR = ".attrs";

/** The folder that a `file://` URL names. */
export function folderOf(url: string, cwd: string): string {
  const given = url.slice("file://".length).replace(/\?.*/, "");
  return resolve(cwd, given.replace(/^~(?=\/|$)/, homedir()));
}

export function openFolder(url: string, cwd = process.cwd()): Backend {
  const root = folderOf(url, cwd);
  const base = new URLSearchParams(/\?.*/.exec(url)?.[0]).get("prefix") ?? "";
  const pathOf = (key: string): string => {
    if ((base + key).split("/").includes(".."))
      throw new Error(`the key ${base}${key} leads out of the folder`);
    return join(root, base + key);
  };

  async function remove(key: string): Promise<void> {
    for (const file of [key, key + SIDECAR]) await rm(pathOf(file), { force: true });
  }

  return {
    container: `folder ${root}`,
    // Someone's home or working folder is not ours to remove, even when it is empty.
    shared: base !== "" || root === homedir() || root === resolve(cwd),
    get: (key) => unlessMissing(async () => readFile(pathOf(key))),
    async put(key, data) {
      const file = pathOf(key);
      await mkdir(dirname(file), { recursive: true, mode: 0o700 });
      try {
        writeAtomically(file, data);
      } catch (error) {
        throw isDiskFull(error) ? new FullDiskError(root) : error;
      }
      await rm(file + SIDECAR, { force: true });
    },
    async list(prefix) {
      const start = dirname(pathOf(`${prefix}*`));
      const entries = await unlessMissing(() => readdir(start, { recursive: true, withFileTypes: true }));
      return (entries ?? [])
        .filter((entry) => !entry.isDirectory() && !entry.name.endsWith(SIDECAR))
        .map((entry) => relative(root, join(entry.parentPath, entry.name)).replaceAll(sep, "/"))
        .filter((key) => key.startsWith(base + prefix))
        .map((key) => key.slice(base.length))
        .sort();
    },
    delete: remove,
    async close() {},
    exists: async () => (await unlessMissing(() => readdir(root))) !== undefined,
    isEmpty: async () => (await readdir(root)).length === 0,
    async create() {
      await mkdir(dirname(root), { recursive: true });
      await mkdir(root, { mode: 0o700 });
    },
    harden: () => chmod(root, 0o700),
    async safeguards() {
      const folders = await Promise.all(
        [root, pathOf(".pulumi")].map((path) => unlessMissing(() => stat(path))),
      );
      const closed = folders.some((folder) => folder && (folder.mode & 0o007) === 0);
      return {
        private: safeguard(closed, `every user can enter it: chmod o-rwx ${pathOf(".pulumi")}`),
        versioned: { state: "n/a", note: "Pulumi keeps earlier checkpoints in .pulumi/history" },
        encrypted: { state: "n/a", note: "up to the disk" },
      };
    },
    async purge(prefix) {
      await (prefix.endsWith("/") ? rm(pathOf(prefix), { recursive: true, force: true }) : remove(prefix));
      // The folder stays if anything is left in it, such as the plugins in ~/.pulumi.
      await rmdir(pathOf(".pulumi")).catch(() => {});
    },
    remove: () => rmdir(root),
  };
}

function unlessMissing<T>(read: () => Promise<T>): Promise<T | undefined> {
  return read().catch((error: NodeJS.ErrnoException) => {
    if (error.code === "ENOENT") return undefined;
    throw error;
  });
}
