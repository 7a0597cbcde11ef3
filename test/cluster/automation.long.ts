import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, onTestFailed, test } from "vitest";
import { byName, writeFiles } from "../operations/fleet/support.js";
import { missingPrometheus, startPrometheus } from "../operations/watch/prometheus.js";
import { type LabProject, missingLab, TestLab } from "../support/lab.js";
import { describeUnless } from "../support/needs.js";
import { drover, expectSettled, get, isReady, nodesOf } from "./checks.js";

const SLOWLY = { timeout: 300_000, interval: 2000 };
const cooldown = { up: "1s", down: "1s" };
const PROMETHEUS_PORTS = [9090, 9100];

const WORKLOAD = `
import * as k8s from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
const provider = new k8s.Provider("cluster", { kubeconfig: new pulumi.Config().requireSecret("kubeconfig") });
const labels = { app: "shop" };
const container = { name: "shop", image: "lab.invalid/busybox:1", command: ["sleep", "9999"], resources: { requests: { cpu: "1200m" } } };
const spec = { terminationGracePeriodSeconds: 1, nodeSelector: { "drover/group": "worker" }, containers: [container] };
new k8s.apps.v1.Deployment(
  "shop",
  { metadata: { name: "shop" }, spec: { replicas: 1, selector: { matchLabels: labels }, template: { metadata: { labels }, spec } } },
  { provider },
);
`;

const obstacle = (await missingLab()) ?? (await missingPrometheus());

describeUnless(obstacle, "a fleet of a cluster and its workload, under watch", () => {
  let lab: TestLab;
  let project: LabProject;
  let prometheus: Awaited<ReturnType<typeof startPrometheus>>;
  let watch: ReturnType<TestLab["attempt"]>;
  const log: string[] = [];
  const stop = new AbortController();

  const runs = () => log.filter((line) => line.includes('"status":"succeeded"')).length;
  /** Does something to the cluster, and waits for the run with which watch answers. */
  async function provoke(action: () => unknown) {
    onTestFailed(() => console.error(log.join("\n")));
    const before = runs();
    await action();
    await expect.poll(runs, SLOWLY).toBe(before + 1);
    const nodes = await nodesOf(project);
    expect(Object.values(nodes).every(isReady)).toBe(true);
    expect(lab.guests()).toEqual(Object.keys(nodes));
    return Object.keys(nodes).map((name) => name.replace("dev-", ""));
  }
  const scaleShop = (replicas: number) =>
    project.kubectl("scale", "deployment/shop", `--replicas=${replicas}`);

  beforeAll(async () => {
    lab = await TestLab.up();
    const rules = [{ count: "jobs_queued / 50" }];
    const groups = {
      worker: { count: 2, min: 2, max: 4, autoscale: { idle: "5s", cooldown }, repair: { after: "10s" } },
      batch: {
        count: 0,
        min: 0,
        max: 2,
        networkOffset: 100,
        autoscale: { pods: false, cooldown, prometheus: `http://127.0.0.1:${PROMETHEUS_PORTS[0]}`, rules },
      },
    };
    project = await lab.project({ cluster: { masters: 1, nodes: undefined, groups } });
    const kubeconfig = { fromStack: "dev", output: "kubeconfig" };
    writeFiles(lab.folder.path("projects"), {
      "fleet.yaml": { stacks: { shop: { dir: "shop", config: { kubeconfig } }, dev: { dir: "dev" } } },
      "shop/Pulumi.yaml": { name: "shop", runtime: { name: "nodejs", options: { typescript: false } } },
      "shop/package.json": '{"type": "module", "main": "index.js"}',
      "shop/index.js": WORKLOAD,
    });
    symlinkSync(join(project.folder, "node_modules"), lab.folder.path("projects/shop/node_modules"));
    prometheus = await startPrometheus(lab.folder.root, PROMETHEUS_PORTS, (argv) => lab.folder.inside(argv));
  });

  afterAll(async () => {
    stop.abort();
    await watch;
    await prometheus?.stop();
    await lab?.down();
  });

  const fleet = async (...args: string[]) =>
    (await drover(project, "fleet", ...args, "-f", "../fleet.yaml", "--json")).stdout;

  test("the workload comes up after the cluster whose kubeconfig it takes", async () => {
    expect(byName(await fleet("up", "--yes"), "outcome")).toEqual({ dev: "applied", shop: "applied" });
    expect((await get(project, "deployment", "shop")).status.readyReplicas).toBe(1);
    watch = lab.attempt(["drover", "watch", "--interval=2"], {
      cwd: project.folder,
      cancelSignal: stop.signal,
      onLine: (line) => log.push(line),
    });
  });

  test("a pending pod gets a new Ready node", async () => {
    expect(await provoke(() => scaleShop(3))).toEqual(["m01", "w01", "w02", "w03"]);
    await project.kubectl("rollout", "status", "deployment/shop", "--timeout=120s");
    expect((await project.preview("--expect-no-changes")).changes).toEqual([]);
  });

  test("and loses it when the load goes", async () => {
    expect(await provoke(() => scaleShop(1))).toHaveLength(3);
    await project.kubectl("rollout", "status", "deployment/shop", "--timeout=120s");
  });

  test("a rule read from Prometheus scales a group up and down", async () => {
    expect(await provoke(() => prometheus.expose("jobs_queued 30"))).toContain("batch01");
    expect(await provoke(() => prometheus.expose("jobs_queued 0"))).not.toContain("batch01");
  });

  test("a killed worker is replaced unattended", async () => {
    // With no pod to reschedule, the repair is watch's only answer.
    await scaleShop(0);
    const name = lab.guests().find((guest) => guest.includes("-w"));
    const { id } = lab.vcenter.machine(name);
    const nodes = await provoke(() => lab.kill(name));
    expect(lab.vcenter.machine(name).id).not.toBe(id);
    await expectSettled(lab, project, ...nodes);
  });

  test("its decisions are Events and metrics, and it stops on SIGTERM", async () => {
    const { items } = await get(project, "events", "--field-selector=source=drover-watch");
    expect(items.length).toBeGreaterThanOrEqual(5);
    const metrics = await lab.node(
      'console.log(await (await fetch("http://127.0.0.1:9464/metrics")).text())',
    );
    expect(metrics).toMatch(/^drover_watch_runs_total\{.*status="succeeded".*\} 5$/m);
    stop.abort();
    expect((await watch).exitCode).toBe(0);
  });

  test("the workload goes down before its cluster", async () => {
    expect(
      (await project.drover("fleet", "destroy", "dev", "--yes", "-f", "../fleet.yaml")).output,
    ).toContain("while shop depends on it");
    await fleet("destroy", "--yes");
    const status = await fleet("status");
    expect(byName(status, "status")).toEqual({ dev: "deleted", shop: "deleted" });
    expect(Date.parse(byName(status, "startedAt").dev)).toBeGreaterThanOrEqual(
      Date.parse(byName(status, "finishedAt").shop),
    );
    expect(lab.guests()).toEqual([]);
  });
});
