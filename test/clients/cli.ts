import { join } from "node:path";
import { execa, type Options } from "execa";
import { CHECKOUT } from "../../src/lab/shell.js";

/** Runs the built CLI with the given variables and PATH alone, so that no real login is within its reach. */
export function drover(args: string[], { env, cwd }: Pick<Options, "env" | "cwd"> = {}) {
  return execa(process.execPath, [join(CHECKOUT, "dist/cli/main.js"), ...args], {
    cwd,
    env: { PATH: process.env.PATH, ...env },
    extendEnv: false,
    stdin: "ignore",
    reject: false,
  });
}
