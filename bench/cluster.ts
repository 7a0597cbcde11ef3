// The sides take turns in going first, each in a fresh lab.
import { mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { CHECKOUT } from "../src/lab/shell.js";
import { KUBERNETES_VERSION } from "../src/lab/supply/recipes.js";
import { ENDPOINT, holderOfEndpoint, isReady, nodesOf } from "../test/cluster/checks.js";
import type { LabProject, TestLab } from "../test/support/lab.js";
import { benchProject, byDrover, byHand, type Maker } from "./makers.js";
import { inLab } from "./masters.js";
import { Probe } from "./pods.js";
import { type Results, type Side, turnsOf, type Work } from "./results.js";

/** A new cluster is busy for a while after its nodes are Ready, which the next measurement should not pay for. */
const REST_MS = 8000;
const FORMER_VERSION = "1.33.4";
const LARGE_RUNS = 3;

/** Times a change until the cluster has `nodes`, and each new one runs a pod. */
export type Timer = (work: Work, nodes: number, change: () => Promise<unknown>) => Promise<void>;

export function timerOf(results: Results, side: Side, probe: Probe): Timer {
  return async (work, nodes, change) => {
    await results.time(work, side, () => change().then(() => probe.runOnNewNodes(nodes)));
    await probe.clear();
    await sleep(REST_MS);
  };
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

async function measurePreview(results: Results, round: number, { lab, folder }: LabProject): Promise<void> {
  const folders = { other: await emptyProgram(lab), drover: folder };
  for (const side of turnsOf(round)) {
    const argv = [
      "pulumi",
      "preview",
      ...(side === "drover" ? ["--stack=bench", "--expect-no-changes"] : []),
    ];
    await results.time("preview, 6 nodes", side, () => lab.run(argv, { cwd: folders[side] }));
  }
}

export async function measureCluster(results: Results, rounds: number): Promise<void> {
  for (let round = 0; round < rounds; round++) {
    for (const side of turnsOf(round)) {
      await inLab(async (lab) => {
        const project = side === "drover" ? await benchProject(lab) : undefined;
        const maker = project ? byDrover(project) : byHand(lab);
        const time = timerOf(results, side, new Probe(lab, maker.kubeconfig));
        await time("up, 3 masters + 3 workers", 6, () => maker.create(KUBERNETES_VERSION));
        if (project) await measurePreview(results, round, project);
        await time("add 1 worker", 7, () => maker.grow(3, 4));
        await time("add 10 workers", 17, () => maker.grow(4, 14));
        await measureGap(results, side, lab);
      });
    }
  }
}

export async function measureUpgrade(results: Results, rounds: number): Promise<void> {
  for (let round = 0; round < rounds; round++) {
    for (const side of turnsOf(round)) {
      await inLab(async (lab) => {
        const maker: Maker = side === "drover" ? byDrover(await benchProject(lab)) : byHand(lab);
        await maker.create(FORMER_VERSION);
        await sleep(REST_MS);
        const time = timerOf(results, side, new Probe(lab, maker.kubeconfig));
        await time("upgrade, 3 + 3", 6, () => maker.upgrade(KUBERNETES_VERSION));
      });
    }
  }
}

/** Each side adds a worker, with its preview. That is about the least work that there is, so the CLI's own share is at its largest. */
export function measureVerb(results: Results, rounds: number): Promise<void> {
  return inLab(async (lab) => {
    let nodes = 3;
    const project = await benchProject(lab, { masters: 1, nodes });
    await project.up();
    for (let round = 0; round < rounds; round++) {
      for (const side of turnsOf(round)) {
        await sleep(REST_MS);
        project.configure({ cluster: { nodes: ++nodes } });
        const argv = [side === "drover" ? "drover" : "pulumi", "up", "--yes", "--stack=bench"];
        await results.time("drover up --yes", side, () => lab.run(argv, { cwd: project.folder }));
      }
    }
  });
}

/** It has no target but to work. */
export async function measureLarge(): Promise<void> {
  for (let run = 0; run < LARGE_RUNS; run++) {
    await inLab(async (lab) => {
      const project = await lab.project({ cluster: { nodes: 33 } });
      const start = Date.now();
      await project.up("--parallel", "32");
      console.log(`3 masters and 30 workers in one up: ${Math.round((Date.now() - start) / 1000)} s`);
      const ready = Object.values(await nodesOf(project)).filter(isReady).length;
      if (ready !== 33) throw new Error(`up has ended with ${ready} of 33 nodes Ready`);
    }, 20);
  }
}
