import { accessSync, constants, statSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import { delimiter, join } from "node:path";
import { fileURLToPath } from "node:url";
import { execa, type Options } from "execa";
import { join as commandLine } from "shlex";
import { OperationError } from "../model/errors.js";

/** The package's root, whether this module runs from src/ or from dist/. */
export const CHECKOUT = fileURLToPath(new URL("../..", import.meta.url));

/** A file that ships beside the lab's code. */
export function asset(path: string): string {
  return fileURLToPath(new URL(path, import.meta.url));
}

export function findOnPath(name: string, path = process.env.PATH ?? ""): string | undefined {
  return path
    .split(delimiter)
    .filter(Boolean)
    .map((folder) => join(folder, name))
    .find(isExecutable);
}

function isExecutable(file: string): boolean {
  try {
    accessSync(file, constants.X_OK);
    return statSync(file).isFile();
  } catch {
    return false;
  }
}

export type RunOptions = Pick<Options, "cwd" | "env" | "extendEnv" | "timeout"> & { input?: string };

/** Returns a program's output. A failure carries the last lines that it wrote. */
export async function run(argv: string[], options: RunOptions = {}): Promise<string> {
  const [file = "", ...args] = argv;
  const stdin = options.input === undefined ? "ignore" : "pipe";
  const result = await execa(file, args, { ...options, stdin, reject: false });
  if (!result.failed) return result.stdout;
  if (result.code === "ENOENT") throw new OperationError(`The lab needs ${file}. Install it and try again.`);
  const tail = (result.stderr || result.stdout).split("\n").slice(-20).join("\n");
  throw new OperationError(`${result.shortMessage}\n${tail}`);
}

/** Writes a program that runs `argv` followed by its own arguments. */
export async function writeWrapper(file: string, argv: string[]): Promise<void> {
  await writeFile(file, `#!/bin/sh\nexec ${commandLine(argv)} "$@"\n`, { mode: 0o755 });
}
