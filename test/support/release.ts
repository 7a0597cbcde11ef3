import { mkdirSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { CHECKOUT } from "../../src/lab/shell.js";

/** The commit that released format 1. */
export const FORMAT_1 = "a679e26";

/** Builds drover as it was at that commit, with today's dependencies. */
export async function buildRelease(commit: string, folder: string): Promise<void> {
  mkdirSync(folder, { recursive: true });
  await execa("git", ["archive", commit], { cwd: CHECKOUT, encoding: "buffer" }).pipe("tar", [
    "-x",
    "-C",
    folder,
  ]);
  symlinkSync(join(CHECKOUT, "node_modules"), join(folder, "node_modules"));
  await execa("node", ["scripts/build.mjs"], { cwd: folder });
}

/** As `npm install` of another version would. */
export function installIn(project: string, release: string = CHECKOUT): void {
  const link = join(project, "node_modules/drover");
  rmSync(link);
  symlinkSync(release, link);
}
