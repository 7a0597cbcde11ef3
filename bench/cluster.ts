// drover and the baseline script take turns, each in a fresh lab.
import { mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { availableParallelism } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { CHECKOUT } from "../src/lab/shell.js";
import { ENDPOINT, holderOfEndpoint, isReady, nodesOf } from "../test/cluster/checks.js";
import { type LabProject, TestLab } from "../test/support/lab.js";
import { favourMasters } from "./masters.js";
import type { Results, Side, Work } from "./results.js";
import { timelineOf } from "./timeline.js";

/** A new cluster is busy for a while after its nodes are Ready, which the next measurement should not pay for. */
const REST_MS = 8000;
const TIMEOUT_MS = 30 * 60_000;
const MASTER_WEIGHT = { cluster: 4, large: 20 };

async function inLab(masterWeight: number, work: (lab: TestLab) => Promise<void>): Promise<void> {
  const lab = await TestLab.up();
  const stop = favourMasters(lab, masterWeight);
  await work(lab)
    .finally(stop)
    .finally(() => lab.down());
}

async function measureGap(results: Results, side: Side, lab: TestLab): Promise<void> {
  const masters = lab.guests().filter((name) => /-m\d+$/.test(name));
  const [holder = ""] = await holderOfEndpoint(lab, masters);
  const argv = [process.execPath, join(import.meta.dirname, "gap.mjs"), `https://${ENDPOINT}:6443/readyz`];
  const [gap] = await Promise.all([
    lab.run(argv, { timeout: 120_000 }),
    sleep(2000).then(() => lab.kill(holder)),
  ]);
  results.add("API gap", side, Number(gap));
}

async function byHand(results: Results, lab: TestLab): Promise<void> {
  const cwd = lab.folder.path("by-hand");
  mkdirSync(cwd);
  const script = async (work: Work, ...args: string[]): Promise<void> => {
    const argv = [join(import.meta.dirname, "baseline/cluster.sh"), ...args];
    await results.time(work, "other", () => lab.run(argv, { cwd, timeout: TIMEOUT_MS }));
    await sleep(REST_MS);
  };
  await script("up, 3 masters + 3 workers", "up");
  await script("add 1 worker", "add", "4", "4");
  await script("add 10 workers", "add", "5", "14");
  await measureGap(results, "other", lab);
}

async function requireReady(project: LabProject, count: number): Promise<void> {
  const ready = Object.values(await nodesOf(project)).filter(isReady).length;
  if (ready !== count) throw new Error(`up has ended with ${ready} of ${count} nodes Ready`);
}

async function emptyProgram(lab: TestLab): Promise<string> {
  const cwd = lab.folder.path("empty");
  mkdirSync(cwd);
  symlinkSync(join(CHECKOUT, "node_modules"), join(cwd, "node_modules"));
  const runtime = { name: "nodejs", options: { typescript: false } };
  writeFileSync(join(cwd, "Pulumi.yaml"), JSON.stringify({ name: "empty", runtime }));
  writeFileSync(join(cwd, "package.json"), "{}");
  writeFileSync(join(cwd, "index.js"), 'require("@pulumi/pulumi");\n');
  await lab.run(["pulumi", "stack", "init", "empty"], { cwd });
  return cwd;
}

async function byDrover(results: Results, lab: TestLab, showTimelines: boolean): Promise<void> {
  // The lab reads the kubeconfig of a stack named dev before each command, which would be timed too.
  // The script installs no policy controller either.
  const project = await lab.project({ cluster: { networkPolicy: false } }, "bench");
  const up = async (work: Work, nodes: number): Promise<void> => {
    project.configure({ cluster: { nodes } });
    const start = Date.now();
    await results.time(work, "drover", () => project.up("--parallel", "32"));
    await requireReady(project, nodes);
    if (showTimelines) console.log(`Timeline of "${work}":\n${timelineOf(project.lastEventLog, start)}`);
    await sleep(REST_MS);
  };
  await up("up, 3 masters + 3 workers", 6);
  const folders = { other: await emptyProgram(lab), drover: project.folder };
  for (const side of ["other", "drover"] as const) {
    const argv = [
      "pulumi",
      "preview",
      ...(side === "drover" ? ["--stack=bench", "--expect-no-changes"] : []),
    ];
    await results.time("preview, 6 nodes", side, () => lab.run(argv, { cwd: folders[side] }));
  }
  await up("add 1 worker", 7);
  await up("add 10 workers", 17);
  await measureGap(results, "drover", lab);
}

export async function measureCluster(results: Results, rounds: number): Promise<void> {
  for (let round = 1; round <= rounds; round++) {
    await inLab(MASTER_WEIGHT.cluster, (lab) => byHand(results, lab));
    await inLab(MASTER_WEIGHT.cluster, (lab) => byDrover(results, lab, round === rounds));
  }
}

/** It has no target but to work. */
export function measureLarge(): Promise<void> {
  return inLab(MASTER_WEIGHT.large, async (lab) => {
    // The guests share this machine's cores, which those that have joined nearly fill.
    const parallelism = 2 * availableParallelism();
    const project = await lab.project({ cluster: { nodes: 33, parallelism } });
    const start = Date.now();
    await project.up("--parallel", "32");
    console.log(`3 masters and 30 workers in one up: ${Math.round((Date.now() - start) / 1000)} s`);
    await requireReady(project, 33);
  });
}
