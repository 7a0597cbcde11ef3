import { createHash, scrypt } from "node:crypto";
import { readdir, readFile, realpath, stat } from "node:fs/promises";
import { basename, join } from "node:path";
import { promisify } from "node:util";
import { execa } from "execa";
import { isMap } from "../../config/spelling.js";
import { configOf, readSource } from "../../config/stack-file.js";
import { digestOf } from "../../model/digest.js";
import type { FleetMember } from "./file.js";
import type { Inputs } from "./references.js";

/** What a run rested on. It is the same in every checkout of the same files. */
export interface StackFingerprint {
  program: string;
  config: string;
  inputs: string;
}

const STACK_FILE = /^Pulumi\..+\.(ya?ml|json)$/;
const INSTALLED = /^(\..*|node_modules|venv|__pycache__)$/;

async function walk(root: string, below = ""): Promise<string[]> {
  const files: string[] = [];
  for (const entry of await readdir(join(root, below), { withFileTypes: true })) {
    const path = `${below}${entry.name}`;
    if (!INSTALLED.test(entry.name))
      files.push(...(entry.isDirectory() ? await walk(root, `${path}/`) : [path]));
  }
  return files;
}

/** What git ignores is no part of a program, unless that is all of it. */
async function filesBelow(root: string): Promise<string[]> {
  if (!(await stat(root)).isDirectory()) return [""];
  const git = await execa("git", ["ls-files", "-z", "--cached", "--others", "--exclude-standard"], {
    cwd: root,
    reject: false,
  });
  const listed = git.failed ? [] : git.stdout.split("\0").filter(Boolean);
  return listed.length > 0
    ? listed.filter((path) => !path.split("/").some((step) => INSTALLED.test(step)))
    : walk(root);
}

/** Each file's path and digest. `above` are the real folders that links have led through, so that a loop ends. */
async function hashesBelow(root: string, fleetFile: string, above: string[]): Promise<string[]> {
  const real = await realpath(root);
  if (above.includes(real)) return [];
  const hashes: string[] = [];
  for (const path of (await filesBelow(root)).sort()) {
    const file = join(root, path);
    if (file === fleetFile || STACK_FILE.test(basename(file))) continue;
    // Git also lists deleted files. It lists a submodule, or a link to a folder, as one entry.
    const found = await stat(file).catch(() => undefined);
    if (found?.isDirectory()) hashes.push(path, ...(await hashesBelow(file, fleetFile, [...above, real])));
    if (found?.isFile())
      hashes.push(
        path,
        createHash("sha256")
          .update(await readFile(file))
          .digest("hex"),
      );
  }
  return hashes;
}

async function programDigest(sources: string[], fleetFile: string): Promise<string> {
  return digestOf((await Promise.all(sources.map((root) => hashesBelow(root, fleetFile, [])))).flat());
}

/** `stackFile` counts by its settings alone: Pulumi adds a salt to it when it makes the stack. */
export async function fingerprintOf(
  member: FleetMember,
  fleetFile: string,
  stackFile: string | undefined,
  inputs: Inputs,
): Promise<StackFingerprint> {
  const source = stackFile === undefined ? undefined : readSource(stackFile);
  const imports = isMap(source?.value) ? source.value.environment : undefined;
  // Records of release 0.1.0 hold this digest unencrypted, and are compared with it.
  const secrets =
    inputs.secrets.length > 0 &&
    ((await promisify(scrypt)(JSON.stringify(inputs.secrets), member.id, 16)) as Buffer).toString("hex");
  return {
    program: await programDigest(member.sources, fleetFile),
    config: digestOf([source ? configOf(source) : {}, imports]),
    inputs: digestOf([inputs.config, secrets]),
  };
}

/** Why a stack has to run, or nothing if it need not. */
export function reasonToRun(
  applied: StackFingerprint | undefined,
  now: StackFingerprint,
): string | undefined {
  if (!applied) return "it has no completed run";
  const parts = (["program", "config", "inputs"] as const).filter((part) => applied[part] !== now[part]);
  return parts.length > 0 ? `its ${parts.join(" and ")} changed` : undefined;
}
