// The conditions in which the Pulumi Kubernetes Operator runs the plain engine. The operator itself does not run here.
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readdirSync, symlinkSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { createInterface } from "node:readline";
import { execa } from "execa";
import { labEnvironment } from "../../src/lab/environment.js";
import { findOnPath } from "../../src/lab/shell.js";
import type { TestLab } from "../support/lab.js";
import { newestNode } from "../support/newest.js";

const ABSENT = ["ping", "ps", "drover", "node"];

/** Every program of `path` but those that the operator's image lacks, with its Node. */
async function programsIn(folder: string, path: string): Promise<string> {
  mkdirSync(folder);
  const folders = path.split(delimiter).filter((each) => /^\/(usr\/)?s?bin$|\/bin-[\da-f]+$/.test(each));
  for (const name of new Set(folders.flatMap((each) => readdirSync(each)))) {
    const file = ABSENT.includes(name) ? undefined : findOnPath(name, folders.join(delimiter));
    if (file) symlinkSync(file, join(folder, name));
  }
  symlinkSync(join(await newestNode(), "node"), join(folder, "node"));
  return folder;
}

/**
 * Runs `pulumi` as user 1000 with no capabilities, on Node 24, with an empty home and TMPDIR and with no `ping` or `ps`.
 * That user is this one in a namespace, so it can read the lab's files. The stand-in for vSphere needs root, so it runs apart.
 */
export async function inFreshPod(lab: TestLab, cwd: string, args: string[]): Promise<string> {
  const pod = mkdtempSync(lab.folder.path("pod-"));
  const env = await labEnvironment(lab.folder);
  const [file, ...rest] = lab.folder.inside(["pulumi-resource-vsphere", "127.0.0.1:1"]);
  const vsphere = execa(file, rest, { env, extendEnv: false, reject: false });
  try {
    const [port] = await once(createInterface(vsphere.stdout), "line");
    for (const name of ["home", "tmp"]) mkdirSync(join(pod, name));
    writeFileSync(join(pod, "passwd"), `pulumi:x:1000:1000::${pod}/home:/bin/sh\n`);
    const variables = {
      PATH: await programsIn(join(pod, "bin"), env.PATH),
      HOME: join(pod, "home"),
      PULUMI_HOME: join(pod, "home/.pulumi"),
      TMPDIR: join(pod, "tmp"),
      USER: "pulumi",
      PULUMI_DEBUG_PROVIDERS: `vsphere:${port}`,
    };
    const asUser =
      'mount --bind "$0" /etc/passwd && exec unshare --user --map-user=1000 --map-group=1000 "$@"';
    const settings = Object.entries(variables).map(([name, value]) => `${name}=${value}`);
    const pulumi = ["env", "-u", "KUBECONFIG", ...settings, "pulumi", ...args, "--non-interactive"];
    return await lab.run(["unshare", "--mount", "sh", "-c", asUser, join(pod, "passwd"), ...pulumi], { cwd });
  } finally {
    vsphere.kill();
    await vsphere;
  }
}
