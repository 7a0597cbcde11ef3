// drover and the baseline script, behind the same verbs.
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { GATEWAY, MIRROR_PORT } from "../src/lab/folder.js";
import { KUBERNETES_VERSION } from "../src/lab/supply/recipes.js";
import { runtimeFor } from "../src/model/releases.js";
import { type Archive, runtimeArchives } from "../src/render/runtime.js";
import type { LabProject, TestLab } from "../test/support/lab.js";
import { timelineOf } from "./timeline.js";

export const TIMEOUT_MS = 60 * 60_000;

/** Makes a cluster of 3 masters and 3 workers, and changes it. */
export interface Maker {
  create(version: string): Promise<unknown>;
  /** `from` and `to` count the workers. */
  grow(from: number, to: number): Promise<unknown>;
  upgrade(version: string): Promise<unknown>;
  /** Returns the path of an administrator's kubeconfig. */
  kubeconfig(): Promise<string>;
}

/** Where the lab's mirror has the runtime that drover would install. */
export function runtimeUrls(version: string): Record<"CONTAINERD_URL" | "RUNC_URL" | "PLUGINS_URL", string> {
  const { containerd, runc, cniPlugins } = runtimeArchives(runtimeFor(version), "amd64");
  const url = ({ file }: Archive): string => `http://${GATEWAY}:${MIRROR_PORT}/${file}`;
  return { CONTAINERD_URL: url(containerd), RUNC_URL: url(runc), PLUGINS_URL: url(cniPlugins) };
}

export function byHand(lab: TestLab): Maker {
  const cwd = lab.folder.path("by-hand");
  mkdirSync(cwd);
  const script = (version: string, ...args: string[]): Promise<string> =>
    lab.run([join(import.meta.dirname, "baseline/cluster.sh"), ...args], {
      cwd,
      env: runtimeUrls(version),
      timeout: TIMEOUT_MS,
    });
  return {
    create: (version) => script(version, "up", version),
    grow: (from, to) => script(KUBERNETES_VERSION, "add", String(from + 1), String(to)),
    upgrade: (version) => script(version, "upgrade", version),
    kubeconfig: async () => join(cwd, "admin.conf"),
  };
}

export function benchProject(lab: TestLab, cluster: Record<string, unknown> = {}): Promise<LabProject> {
  // The lab reads the kubeconfig of a stack named dev before each command, which would be timed too.
  // The other sides install no policy controller either.
  return lab.project({ cluster: { networkPolicy: false, ...cluster } }, "bench");
}

export function byDrover(project: LabProject): Maker {
  const up = async (cluster: Record<string, unknown>): Promise<void> => {
    project.configure({ cluster });
    const start = Date.now();
    await project.up("--parallel", "32");
    console.error(timelineOf(project.lastEventLog, start));
  };
  let saved: Promise<string> | undefined;
  return {
    create: (kubernetesVersion) => up({ kubernetesVersion }),
    grow: (_, to) => up({ nodes: 3 + to }),
    upgrade: (kubernetesVersion) => up({ kubernetesVersion }),
    kubeconfig: () => (saved ??= project.saveKubeconfig()),
  };
}
