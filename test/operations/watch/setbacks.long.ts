import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { pathToFileURL } from "node:url";
import { CoreV1Api } from "@kubernetes/client-node";
import { expect, onTestFinished, test, vi } from "vitest";
import { lockFiles } from "../../cli/support.js";
import { Project } from "../../support/engine.js";
import { doneOf } from "../../support/engine-run.js";
import { furnish, ROLE_LABEL } from "../../support/furnished-api.js";
import { describeUnless, missingPrograms } from "../../support/needs.js";
import { scratchWith } from "../fleet/support.js";
import { missingApiServer, startApiServer } from "./api-server.js";
import { startWatch } from "./start.js";

const until = (condition: () => unknown) => vi.waitUntil(condition, { timeout: 400_000, interval: 200 });

/** The usual stand-in for the steps, whose kubeconfig leads to the test's API server instead. */
function stepsFor(kubeconfig: string) {
  const usual = pathToFileURL(join(import.meta.dirname, "../../support/fixtures/step.mjs")).href;
  const source = `const { log } = console;
    console.log = (text) => log(text.includes('"kind":"Config"') ? ${JSON.stringify(kubeconfig)} : text);
    await import(${JSON.stringify(usual)});`;
  return pathToFileURL(join(scratchWith({ "step.mjs": source }), "step.mjs")).href;
}

describeUnless(
  (await missingPrograms("pulumi")) ?? (await missingApiServer()),
  "watch on the real engine and API server",
  () => {
    test("scales for pods and repairs, through a failed run, a SIGTERM and an edit that it can't leave out", async () => {
      const { config } = await startApiServer();
      await furnish(config, []);
      const core = config.makeApiClient(CoreV1Api);
      const namespace = "default";
      const setNode = async (name: string, ready = "True") => {
        const status = {
          allocatable: { cpu: "2", pods: "110" },
          conditions: [{ type: "Ready", status: ready }],
        };
        const spec = { taints: name === "dev-m01" ? [{ key: "master", effect: "NoSchedule" }] : [] };
        const body = { metadata: { name, labels: ROLE_LABEL }, spec, status };
        await core.createNode({ body }).catch(() => core.replaceNodeStatus({ name, body }));
      };
      const addPod = (name: string, nodeName?: string) => {
        const containers = [{ name: "c", image: "none", resources: { requests: { cpu: "1500m" } } }];
        return core.createNamespacedPod({
          namespace,
          body: { metadata: { name }, spec: { nodeName, containers } },
        });
      };
      const worker = {
        count: 2,
        min: 2,
        max: 4,
        autoscale: { idle: "1s", cooldown: { up: "1s", down: "1s" } },
        repair: { after: "1s" },
      };
      const project = await Project.create({
        cluster: { nodes: undefined, groups: { worker } },
        variables: { DROVER_STEP: stepsFor(config.exportConfig()) },
      });
      onTestFinished(() => project.dispose());
      await project.up();
      expect((await project.outputs()).kubeconfig).toContain(config.getCurrentCluster()?.server);
      let seen = 0;
      const done = () => {
        const entries = project.vcenter.journal().slice(seen);
        seen += entries.length;
        return doneOf(entries);
      };
      done();
      for (const name of ["dev-m01", "dev-w01", "dev-w02"]) await setNode(name);
      for (const name of ["dev-w01", "dev-w02"]) await addPod(name, name);
      const body = {
        ...(await addPod("waits")),
        status: { conditions: [{ type: "PodScheduled", status: "False", reason: "Unschedulable" }] },
      };
      await core.replaceNamespacedPodStatus({
        namespace,
        name: "waits",
        body: { ...body, status: { ...body.status, qosClass: "Burstable" } },
      });

      project.stepFaults({ step: "registration", node: "dev-w03", mode: "fail" });
      const first = startWatch(project);
      await until(() => first.count("scale worker from 2 to 3: 1 pending pod(s) would fit"));
      await setNode("dev-w03");
      await until(() => first.count("injected fault"));
      project.stepFaults();
      await until(() => first.count("the run is done"));
      expect(first.count("resume:")).toBe(1);
      expect(done().filter((each) => /^(clone|registration) /.test(each))).toEqual([
        "clone dev-w03",
        "registration dev-w03",
      ]);

      project.stepFaults({ step: "members", mode: "hang" });
      await core.deleteNamespacedPod({ namespace, name: "waits" });
      await until(() =>
        project.vcenter
          .journal()
          .slice(seen)
          .some(({ action }) => action === "members"),
      );
      const stopped = first.stop();
      await sleep(10_000);
      project.stepFaults();
      expect([await stopped, first.count("the run was stopped"), lockFiles(project)]).toEqual([0, 1, []]);
      expect(done()).not.toContain("delete dev-w03");
      const second = startWatch(project);
      await until(() => second.count("the run is done"));
      expect(done()).toContain("delete dev-w03");

      project.configure({ config: { "vsphere:user": "someone-else" } });
      await setNode("dev-w02", "Unknown");
      await until(() => second.count("the run would also"));
      expect(done()).toEqual([]);
      project.configure({ config: { "vsphere:user": undefined } });
      await until(() => second.count("replace dev-w02: it has not been Ready"));
      await setNode("dev-w02");
      await until(() => second.count("the run is done") === 2);
      expect(done().filter((each) => /^(delete|clone|registration) /.test(each))).toEqual([
        "delete dev-w02",
        "clone dev-w02",
        "registration dev-w02",
      ]);
      expect(await second.stop()).toBe(0);
      const { items } = await core.listNamespacedEvent({ namespace, fieldSelector: "source=drover-watch" });
      expect(new Set(items.map(({ reason }) => reason))).toEqual(
        new Set(["ScaleUp", "ScaleUpFailed", "Resume", "ScaleDown", "RepairFailed", "Repair"]),
      );
      expect((await project.preview("--expect-no-changes")).changes).toEqual([]);
    });

    test("a requested renewal reaches every node, and the same request is refused a second time", async () => {
      const project = await Project.create();
      onTestFinished(() => project.dispose());
      await project.up();
      project.variables.DROVER_WATCH_REQUEST = JSON.stringify({
        runs: 1,
        at: new Date().toISOString(),
        groups: {},
        replace: [],
        renew: true,
      });
      const steps = ["m01", "w01", "w02"].flatMap((name) => [
        `trust dev-${name}`,
        `registration dev-${name}`,
      ]);
      expect((await project.up()).done).toEqual(expect.arrayContaining(steps));
      expect(await project.failingUp()).toMatchObject({
        done: [],
        output: expect.stringContaining("another run has changed the stack"),
      });
      delete project.variables.DROVER_WATCH_REQUEST;
      expect((await project.preview("--expect-no-changes")).changes).toEqual([]);
    });
  },
);
