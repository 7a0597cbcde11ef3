import { readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, afterEach, beforeAll, expect, test, vi } from "vitest";
import { byName, writeFiles } from "../operations/fleet/support.js";
import { missingPrometheus, startPrometheus } from "../operations/watch/prometheus.js";
import { type LabProject, missingLab, TestLab } from "../support/lab.js";
import { describeUnless } from "../support/needs.js";
import { drover, expectSettled, get, isReady, nodesOf, PATIENCE } from "./checks.js";

const WORKLOAD = `
import * as k8s from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
const provider = new k8s.Provider("cluster", { kubeconfig: new pulumi.Config().requireSecret("kubeconfig") });
const labels = { app: "work" };
const container = { name: "work", image: "lab.invalid/busybox:1", command: ["sleep", "9999"] };
const template = { metadata: { labels }, spec: { terminationGracePeriodSeconds: 1, containers: [container] } };
const spec = { selector: { matchLabels: labels }, template };
new k8s.apps.v1.Deployment("work", { metadata: { name: "work" }, spec }, { provider });
`;

describeUnless(
  (await missingLab()) ?? (await missingPrometheus()),
  "a fleet whose cluster scales and heals itself",
  () => {
    let lab: TestLab;
    let project: LabProject;
    let prometheus: Awaited<ReturnType<typeof startPrometheus>>;
    let watch: ReturnType<TestLab["attempt"]> | undefined;
    const read = (file: string) => readFileSync(join(project.folder, file), "utf8");
    const log = () =>
      read("watch.log")
        .split("\n")
        .filter((line) => line.endsWith("}"))
        .map((line) => JSON.parse(line));

    /** Makes a change, and returns what watch decided in its next run. Any way that run ends but well is a failure. */
    async function nextRun(change: () => unknown) {
      const before = log().length;
      await change();
      const end = await vi.waitUntil(
        () =>
          log()
            .slice(before)
            .find(({ status }) => status),
        { timeout: 420_000, interval: 500 },
      );
      expect(end).toMatchObject({ status: "succeeded" });
      return log()
        .slice(before)
        .flatMap(({ decision }) => decision ?? []);
    }

    async function readyNodes() {
      return Object.entries(await nodesOf(project)).map(([name, node]) =>
        isReady(node) ? name : `${name} NotReady`,
      );
    }

    async function stopWatch() {
      const stopping = watch;
      watch = undefined;
      if (stopping) process.kill(Number(read("watch.pid")), "SIGTERM");
      return (await stopping)?.exitCode;
    }

    beforeAll(async () => {
      lab = await TestLab.up();
      const rules = { prometheus: "http://127.0.0.1:9090", rules: [{ count: "sum(jobs_queued) / 10" }] };
      const autoscale = { ...rules, idle: "3s", cooldown: { up: "1s", down: "1s" } };
      const worker = { count: 2, min: 2, max: 3, autoscale, repair: { after: "15s" } };
      project = await lab.project({
        cluster: { masters: 1, nodes: undefined, endpoint: undefined, groups: { worker } },
      });
      prometheus = await startPrometheus(project.folder, [9090, 9091], (argv) => lab.folder.inside(argv));
      prometheus.expose("jobs_queued 0");
      const work = { dir: "work", config: { kubeconfig: { fromStack: "dev", output: "kubeconfig" } } };
      writeFiles(project.folder, {
        "fleet.yaml": { stacks: { work, dev: { dir: "." } } },
        "work/Pulumi.yaml": { name: "work", runtime: { name: "nodejs", options: { typescript: false } } },
        "work/package.json": '{"type": "module", "main": "index.js"}',
        "work/index.js": WORKLOAD,
        "watch.log": "",
      });
    });

    afterEach(({ task }) => {
      if (task.result?.state === "fail") console.error(read("watch.log"));
    });

    afterAll(async () => {
      await stopWatch().catch(() => {});
      await prometheus?.stop();
      await lab?.down();
    });

    test("a workload stack comes up after the cluster whose kubeconfig it takes", async () => {
      const { stdout } = await drover(project, "fleet", "up", "--yes", "--retries=0", "--json");
      expect(Object.entries(byName(stdout, "outcome"))).toEqual([
        ["dev", "applied"],
        ["work", "applied"],
      ]);
      expect((await get(project, "deployment", "work")).status.readyReplicas).toBe(1);
      const start = "echo $$ > watch.pid; exec drover watch --fleet --interval=3 >> watch.log 2>&1";
      watch = lab.attempt(["bash", "-c", start], { cwd: project.folder });
    });

    test("pending pods get a new Ready node", async () => {
      const cpu = `${Number((await nodesOf(project))["dev-w01"].status.allocatable.cpu) * 600}m`;
      const sized = {
        containers: [
          {
            name: "big",
            image: "lab.invalid/busybox:1",
            command: ["sleep", "9999"],
            resources: { requests: { cpu } },
          },
        ],
      };
      const template = {
        metadata: { labels: { app: "big" } },
        spec: { ...sized, terminationGracePeriodSeconds: 1 },
      };
      const spec = { replicas: 3, selector: { matchLabels: { app: "big" } }, template };
      writeFiles(project.folder, {
        "big.yaml": { apiVersion: "apps/v1", kind: "Deployment", metadata: { name: "big" }, spec },
      });
      const decisions = await nextRun(() => project.kubectl("apply", "-f", join(project.folder, "big.yaml")));
      expect(decisions).toMatchObject([
        { action: "scale", from: 2, to: 3, reason: "1 pending pod(s) would fit" },
      ]);
      await project.kubectl("rollout", "status", "deployment/big", "--timeout=120s");
      expect(await readyNodes()).toEqual(["dev-m01", "dev-w01", "dev-w02", "dev-w03"]);
    });

    test("and lose it once they are gone", async () => {
      const [decision] = await nextRun(() => project.kubectl("delete", "deployment", "big"));
      expect(decision).toMatchObject({ action: "scale", from: 3, to: 2, drop: [expect.any(String)] });
      const rest = ["dev-m01", "dev-w01", "dev-w02", "dev-w03"].filter((name) => name !== decision.drop[0]);
      expect([await readyNodes(), lab.guests().sort()]).toEqual([rest, rest]);
    });

    test("a rule that is read from Prometheus scales the group", async () => {
      expect(await nextRun(() => prometheus.expose("jobs_queued 25"))).toMatchObject([
        { to: 3, reason: "its rules ask for 3" },
      ]);
      expect(await readyNodes()).toEqual(["dev-m01", "dev-w01", "dev-w02", "dev-w03"]);
    });

    test("a killed worker is replaced unattended", async () => {
      const machineOf = async () => (await nodesOf(project))["dev-w02"].status.nodeInfo.machineID;
      const before = await machineOf();
      expect(await nextRun(() => lab.kill("dev-w02"))).toMatchObject([{ action: "repair", node: "dev-w02" }]);
      expect(await machineOf()).not.toBe(before);
    });

    test("watch has told of it all, stops on SIGTERM, and leaves nothing for an `up` to undo", async () => {
      const { items } = await get(project, "events", "--field-selector=source=drover-watch");
      expect(items.map(({ reason }) => reason).sort()).toEqual(["Repair", "ScaleDown", "ScaleUp", "ScaleUp"]);
      const metrics = () =>
        lab.node('console.log(await (await fetch("http://127.0.0.1:9464/metrics")).text())');
      await expect
        .poll(metrics, PATIENCE)
        .toContain('drover_watch_nodes_ready{stack="dev",group="worker"} 3');
      expect(await metrics()).toContain('drover_watch_runs_total{stack="dev",status="succeeded"} 4');
      expect(await stopWatch()).toBe(0);
      expect(
        log().filter(({ level, message }) => level === "error" || /certificates|edits/.test(message)),
      ).toEqual([]);
      await expectSettled(lab, project, "m01", "w01", "w02", "w03");
    });

    test("the workload goes down before its cluster", async () => {
      const { stdout } = await drover(project, "fleet", "destroy", "--yes", "--retries=0", "--json");
      expect(Object.entries(byName(stdout, "outcome"))).toEqual([
        ["work", "deleted"],
        ["dev", "deleted"],
      ]);
      expect(lab.guests()).toEqual([]);
    });
  },
);
