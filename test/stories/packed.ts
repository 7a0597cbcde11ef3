// Projects outside the checkout, which have drover from its tarball as a user would.
import { cpSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { CHECKOUT } from "../../src/lab/shell.js";
import type { InsideOptions, TestLab } from "../support/lab.js";

/** Guests share this machine's kernel, and may not resize its connection table. */
export const LAB_KEYS = { kubernetesVersion: "1.34.3", kubeProxy: { conntrack: { maxPerCore: 0 } } };

export async function pack(folder: string): Promise<string> {
  const { stdout } = await execa(
    "npm",
    ["pack", "--silent", "--ignore-scripts", "--pack-destination", folder],
    {
      cwd: CHECKOUT,
    },
  );
  return join(folder, stdout.split("\n").at(-1));
}

/** Runs `drover init` with these flags in a new folder, and installs. The lab has no uplink, so that happens outside it. */
export async function initProject(lab: TestLab, name: string, ...flags: string[]) {
  const folder = lab.folder.path("projects", name);
  mkdirSync(folder, { recursive: true });
  const npm = (...args: string[]) =>
    execa("npm", [...args, "--prefix", folder, "--no-audit", "--no-fund", "--ignore-scripts"], {
      cwd: folder,
    });
  const bin = join(folder, "node_modules/.bin");
  await npm("install", await pack(folder));
  await execa(join(bin, "drover"), ["init", "--name", name, ...flags], { cwd: folder });
  await npm("install");
  cpSync(join(CHECKOUT, "environments/lab.yaml"), join(folder, "environments/lab.yaml"));
  const local = ([file, ...args]: string[]) => [
    ["drover", "tsc"].includes(file) ? join(bin, file) : file,
    ...args,
  ];
  return {
    folder,
    /** These run in the lab. `drover` and `tsc` are the project's own. */
    run: (argv: string[], options?: InsideOptions) => lab.run(local(argv), { cwd: folder, ...options }),
    attempt: (argv: string[], options?: InsideOptions) =>
      lab.attempt(local(argv), { cwd: folder, ...options }),
  };
}

export type PackedProject = Awaited<ReturnType<typeof initProject>>;
