import { createHash } from "node:crypto";
import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { mkdir, rename, rm } from "node:fs/promises";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { withLock } from "./lock.js";
import { say, withProgress } from "./progress.js";

export function cacheFolder(): string {
  return resolve(process.env.DROVER_LAB_CACHE || join(homedir(), ".cache", "drover"));
}

export interface Entry {
  name: string;
  /** All that the entry is made from. Other inputs give another folder, so one in use never changes. */
  inputs: unknown;
  /** Shown while it is built. Left out for entries that take no time. */
  title?: string;
}

export function entryFolder({ name, inputs }: Entry): string {
  const key = createHash("sha256").update(JSON.stringify(inputs)).digest("hex").slice(0, 12);
  return join(cacheFolder(), `${name}-${key}`);
}

/** Returns the entry's folder, built once however many processes ask. It appears whole or not at all. */
export async function cached(entry: Entry, build: (folder: string) => Promise<unknown>): Promise<string> {
  const folder = entryFolder(entry);
  if (existsSync(folder)) return folder;
  await mkdir(cacheFolder(), { recursive: true });
  const fill = async (): Promise<void> => {
    if (existsSync(folder)) return;
    const partial = `${folder}.partial`;
    await rm(partial, { recursive: true, force: true });
    await mkdir(partial);
    try {
      await (entry.title ? withProgress(entry.title, () => build(partial)) : build(partial));
      await rename(partial, folder);
    } finally {
      await rm(partial, { recursive: true, force: true });
    }
  };
  await withLock(`${folder}.lock`, fill, () => say(`waiting for the process that holds ${folder}.lock`));
  return folder;
}

/** The text of a file, or of all files below a folder, as an entry's input. */
export function contents(path: string): unknown {
  if (statSync(path).isFile()) return readFileSync(path, "utf8");
  return readdirSync(path)
    .sort()
    .map((name) => [name, contents(join(path, name))]);
}
