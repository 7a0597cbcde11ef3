import { readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, onTestFailed, test } from "vitest";
import { parse } from "yaml";
import { byName, writeFiles } from "../operations/fleet/support.js";
import { missingLab, TestLab } from "../support/lab.js";
import { describeUnless } from "../support/needs.js";
import { inFreshPod } from "./operator-pod.js";
import { initProject, LAB_KEYS, type PackedProject } from "./packed.js";

const SLOWLY = { timeout: 300_000, interval: 1000 };
const WORKER = { count: 2, min: 2, max: 4, autoscale: { idle: "5s", cooldown: { up: "1s", down: "1s" } } };

const SCRIPT = `
import { appliedConfig, CancelledError, type ProgressEvent, scale, type StackTarget, up } from "drover/automation";

const cluster = { ...${JSON.stringify(LAB_KEYS)}, name: "dev", masters: 1, nodes: 3 };
const target = { stack: "dev", project: "shop", config: { env: "lab", cluster } } satisfies StackTarget;
const { outputs } = await up(target);
const kubeconfig: string = outputs.kubeconfig;

const stop = new AbortController();
const onEvent = (event: ProgressEvent) => event.type === "node" && event.phase === "booting" && stop.abort();
const error: unknown = await scale(target, "worker", 3, { onEvent, signal: stop.signal }).catch((error) => error);
if (!(error instanceof CancelledError)) throw new Error(\`it was not stopped: \${error}\`);

const resumed = await up({ ...target, config: error.config }, { maxRisk: "low" });
const again = await up({ ...target, config: await appliedConfig(target) }, { dryRun: true });
console.log(JSON.stringify([kubeconfig.length > 0, error.code, resumed.outputs.workers.length, resumed.problems, again.review.risk]));
`;

const APP = `
import * as k8s from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
const provider = new k8s.Provider("cluster", { kubeconfig: new pulumi.Config().requireSecret("kubeconfig"), clusterIdentifier: "dev" });
const labels = { app: "web" };
const container = { name: "web", image: "lab.invalid/busybox:1", command: ["sleep", "9999"], resources: { requests: { cpu: "1200m" } } };
const spec = { terminationGracePeriodSeconds: 1, nodeSelector: { "drover/group": "worker" }, containers: [container] };
new k8s.apps.v1.Deployment(
  "web",
  { metadata: { name: "web" }, spec: { replicas: 1, selector: { matchLabels: labels }, template: { metadata: { labels }, spec } } },
  { provider },
);
`;

// One site lives through all of these, in order.
describeUnless(await missingLab(), "a platform engineer with a packed install", () => {
  let lab: TestLab;
  let shop: PackedProject;
  const drover = (...args: string[]) => shop.run(["drover", ...args]);

  function writeStack(keys: object) {
    const { encryptionsalt } = parse(readFileSync(join(shop.folder, "Pulumi.dev.yaml"), "utf8"));
    const config = { "shop:env": "lab", "shop:cluster": { ...LAB_KEYS, name: "dev", masters: 1, ...keys } };
    writeFiles(shop.folder, { "Pulumi.dev.yaml": { encryptionsalt, config } });
  }
  async function kubectl(...args: string[]) {
    await drover("kubeconfig", "-s", "dev", "--output", "kubeconfig");
    return shop.run(["kubectl", "--kubeconfig=kubeconfig", ...args]);
  }
  async function readyNodes() {
    const { items } = JSON.parse(await kubectl("get", "nodes", "-o", "json"));
    const isReady = ({ status }) =>
      status.conditions.some((each) => each.type === "Ready" && each.status === "True");
    return items.filter(isReady).map(({ metadata }) => metadata.name.replace("dev-", ""));
  }
  const forgetKubeconfig = () => shop.run(["rm", "-f", "kubeconfig"]);

  beforeAll(async () => {
    lab = await TestLab.up();
    shop = await initProject(lab, "shop");
  });
  afterAll(() => lab?.down());

  test("has a strict TypeScript script make a cluster, be stopped while it scales, and go on from the error alone", async () => {
    const folder = join(shop.folder, "script");
    writeFiles(folder, { "main.mts": SCRIPT });
    symlinkSync(join(shop.folder, "environments"), join(folder, "environments"));
    const tsc = join(import.meta.dirname, "../../node_modules/.bin/tsc");
    await lab.run([tsc, "--strict", "--module", "nodenext", "--target", "es2022", "main.mts"], {
      cwd: folder,
    });
    const said = await lab.run([process.execPath, "main.mjs"], { cwd: folder });
    expect(JSON.parse(said)).toEqual([true, "cancelled", 3, [], "none"]);
    expect(await readyNodes()).toEqual(["m01", "w01", "w02", "w03"]);
  });

  test("has a fleet bring its app back onto a rebuilt cluster", async () => {
    const kubeconfig = { fromStack: "dev", output: "kubeconfig" };
    writeStack({ groups: { worker: { ...WORKER, count: 3 } } });
    writeFiles(lab.folder.path("projects"), {
      "fleet.yaml": { stacks: { web: { dir: "web", config: { kubeconfig } }, dev: { dir: "shop" } } },
      "web/Pulumi.yaml": { name: "web", runtime: { name: "nodejs", options: { typescript: false } } },
      "web/package.json": '{"type": "module", "main": "index.js"}',
      "web/index.js": APP,
    });
    symlinkSync(join(shop.folder, "node_modules"), lab.folder.path("projects/web/node_modules"));
    const fleetUp = async () =>
      byName(await drover("fleet", "up", "--yes", "-f", "../fleet.yaml", "--json"), "outcome");
    expect(await fleetUp()).toEqual({ dev: "applied", web: "applied" });

    await drover("destroy", "-s", "dev", "--yes");
    await forgetKubeconfig();
    writeStack({ groups: { worker: WORKER } });
    expect(await fleetUp()).toEqual({ dev: "applied", web: "applied" });
    expect(await kubectl("get", "deployment/web", "-o", "jsonpath={.status.readyReplicas}")).toBe("1");
  });

  test("has watch grow and shrink that cluster while a person applies a reviewed change", async () => {
    const log: string[] = [];
    onTestFailed(() => console.error(log.join("\n")));
    const count = (words: string) => log.filter((line) => line.includes(words)).length;
    const stop = new AbortController();
    const watch = shop.attempt(["drover", "watch", "-s", "dev", "--interval=2", "--no-listen"], {
      cancelSignal: stop.signal,
      onLine: (line) => log.push(line),
    });
    const apply = (...flags: string[]) =>
      shop.attempt(["drover", "up", "-s", "dev", "--yes", "--plan", "review.json", ...flags]);
    try {
      writeStack({ groups: { worker: { ...WORKER, labels: { tier: "web" } } } });
      await drover("preview", "-s", "dev", "--save", "review.json");
      await kubectl("scale", "deployment/web", "--replicas=3");
      await expect.poll(() => count("dev-w03 booting"), SLOWLY).toBe(1);
      expect((await apply()).output).toContain("is locked by drover watch");
      const overtaken = await apply("--wait-for-lock", "300");
      expect(overtaken.output).toMatch(/since the review.*the last by drover watch.*New are dev-w03/s);
      expect(overtaken.exitCode).toBe(2);

      await drover("preview", "-s", "dev", "--save", "review.json");
      const applied = await apply("--wait-for-lock", "300");
      expect(applied.exitCode, applied.output).toBe(0);
      expect((await kubectl("get", "nodes", "-l", "tier=web", "-o", "name")).split("\n")).toHaveLength(3);

      await kubectl("scale", "deployment/web", "--replicas=1");
      await expect.poll(() => count('"status":"succeeded"'), SLOWLY).toBe(2);
      expect(await readyNodes()).toHaveLength(3);
    } finally {
      stop.abort();
    }
    expect((await watch).exitCode).toBe(0);
    await shop.run(["pulumi", "preview", "-s", "dev", "--expect-no-changes"]);
    await drover("fleet", "destroy", "--yes", "-f", "../fleet.yaml");
    await forgetKubeconfig();
    expect(lab.guests()).toEqual([]);
  });

  /** What the operator does for a Stack with `refresh: true`. Each command has a pod of its own. */
  async function reconcile(keys: object) {
    writeStack(keys);
    await inFreshPod(lab, shop.folder, ["refresh", "-s", "dev", "--yes", "--skip-preview"]);
    await inFreshPod(lab, shop.folder, ["up", "-s", "dev", "--yes", "--skip-preview", "--parallel", "32"]);
    return readyNodes();
  }

  test("has plain pulumi create and grow a cluster under the operator's conditions", async () => {
    expect(await reconcile({ nodes: 3 })).toEqual(["m01", "w01", "w02"]);
    expect(await reconcile({ nodes: 4 })).toEqual(["m01", "w01", "w02", "w03"]);
  });

  test("has it replace a node there, and repair one whose VM has vanished", async () => {
    const ids = () => ["dev-w01", "dev-w02", "dev-w03"].map((name) => lab.vcenter.machine(name).id);
    const keys = { nodes: 4, replace: { "dev-w01": 1 } };
    const before = ids();
    expect(await reconcile(keys)).toHaveLength(4);
    await lab.vcenter.deleteMachine("dev-w02");
    expect(await reconcile(keys)).toHaveLength(4);
    expect(ids().map((id) => before.includes(id))).toEqual([false, false, true]);
    await inFreshPod(lab, shop.folder, ["preview", "-s", "dev", "--expect-no-changes"]);
    expect(await drover("status", "-s", "dev")).toContain("Healthy.");
  });
});
