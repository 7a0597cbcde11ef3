// The look at a living cluster, against a real API server. The test writes what kubelets and controllers would.
import { afterAll, beforeAll, expect, test } from "vitest";
import type { KubeClient } from "../../src/clients/kubernetes/client.js";
import { Glance } from "../../src/health/glance.js";
import { idleWork } from "../../src/model/work.js";
import { missingApiServer, startApiServer } from "../operations/watch/api-server.js";
import { Stack } from "../state/stack.js";
import { bodyFor, furnish } from "../support/furnished-api.js";
import { describeUnless } from "../support/needs.js";

const PODS = "/api/v1/namespaces/default/pods";
const DEPLOYMENTS = "/apis/apps/v1/namespaces/default/deployments";

describeUnless(await missingApiServer(), "a glance at the living cluster", () => {
  const undo: (() => unknown)[] = [];
  const { previous } = Stack.after();
  let api: KubeClient;
  let stop: () => Promise<void>;
  const glance = (changes = {}) => Glance.at({ ...previous, ...changes });
  const messages = async (changes = {}, isSettled = true) =>
    (await glance(changes).verdict(isSettled)).map(({ message }) => message);
  const stored = (apiVersion: string, kind: string, name: string) => ({
    urn: name,
    type: kind,
    object: { apiVersion, kind, metadata: { name, namespace: "default" } },
  });

  async function addPod(metadata, nodeName: string, status: object) {
    await api.send("POST", PODS, {
      metadata,
      spec: { nodeName, containers: [{ name: "c", image: "none" }] },
    });
    await api.send("PATCH", `${PODS}/${metadata.name}/status`, { status });
  }

  beforeAll(async () => {
    const server = await startApiServer([], (each) => undo.push(each));
    stop = server.stop;
    api = await furnish(
      server.config,
      previous.roster.nodes.map(({ name }) => name),
    );
    Object.assign(previous, { kubeconfig: server.config.exportConfig(), dataId: undefined });
  });
  afterAll(() => Promise.all(undo.map((each) => each())));

  test("finds nothing wrong with a whole cluster, and trusts none that has other data", async () => {
    expect(await messages()).toEqual([]);
    expect(await messages({ dataId: "another" })).toEqual([expect.stringContaining("but not its data")]);
  });

  test("names an add-on's workload that is gone, has no ready pod, or crashes", async () => {
    const objects = [stored("apps/v1", "Deployment", "web")];
    const releases = new Map([["shop", { resourceNames: { "Deployment.apps/apps/v1": ["default/till"] } }]]);
    const changes = { objects, addons: { ...previous.addons, releases } };
    expect(await messages(changes)).toEqual([
      "the cluster no longer has Deployment default/web",
      "the Deployment default/till is gone",
    ]);
    const body = bodyFor("deployments", "web");
    await api.send("POST", DEPLOYMENTS, { ...body, spec: { ...body.spec, replicas: 1 } });
    expect(await messages({ objects })).toEqual(["the Deployment default/web has no pod that is ready"]);
    expect(await messages({ objects }, false)).toEqual([]);
    const conditions = [{ type: "Ready", status: "False", lastTransitionTime: "2020-01-01T00:00:00Z" }];
    await addPod({ name: "web-0", labels: { "k8s-app": "web" } }, "prod-m01", { conditions });
    expect(await messages({ objects }, false)).toEqual([
      expect.stringMatching(/web-0 does not run \(not ready for \d+ min/),
    ]);
    await api.send("DELETE", `${PODS}/web-0?gracePeriodSeconds=0`);
    const containerStatuses = [{ name: "c", state: { waiting: { reason: "CrashLoopBackOff" } } }];
    await addPod({ name: "web-1", labels: { "k8s-app": "web" } }, "prod-m01", { containerStatuses });
    expect(await messages({ objects }, false)).toEqual([
      "the pod default/web-1 does not run (CrashLoopBackOff)",
    ]);
  });

  test("finds the stack's objects that are gone, with their kind or alone, and lets a finished Job be", async () => {
    const objects = [
      stored("apps/v1", "Deployment", "web"),
      stored("v1", "ConfigMap", "note"),
      stored("shop.test/v1", "Shelf", "top"),
      stored("batch/v1", "Job", "migrate"),
    ];
    expect((await glance({ objects }).goneObjects()).map(({ urn }) => urn)).toEqual(["note", "top"]);
  });

  test("says what each drain would meet", async () => {
    const ownerReferences = [
      { apiVersion: "apps/v1", kind: "ReplicaSet", name: "x", uid: "x", controller: true },
    ];
    await addPod({ name: "bare" }, "prod-w01", { phase: "Running" });
    await addPod({ name: "held", labels: { app: "db" }, ownerReferences }, "prod-w02", { phase: "Running" });
    await api.send("POST", "/apis/policy/v1/namespaces/default/poddisruptionbudgets", {
      metadata: { name: "db" },
      spec: { minAvailable: 1, selector: { matchLabels: { app: "db" } } },
    });
    const matchExpressions = [{ key: "kubernetes.io/hostname", operator: "In", values: ["prod-w03"] }];
    const spec = {
      accessModes: ["ReadWriteOnce"],
      capacity: { storage: "1Gi" },
      local: { path: "/data" },
      claimRef: { namespace: "default", name: "db" },
      nodeAffinity: { required: { nodeSelectorTerms: [{ matchExpressions }] } },
    };
    await api.send("POST", "/api/v1/persistentvolumes", { metadata: { name: "pv" }, spec });
    await api.send("PATCH", "/api/v1/persistentvolumes/pv/status", { status: { phase: "Bound" } });
    const sight = await glance().sight(previous.spec);
    const warningsFor = (work: object, ...names: string[]) =>
      glance().drainWarnings(
        names.map((name) => ({ ...idleWork(name), ...work })),
        sight,
        previous.spec.drain,
      );
    expect(await warningsFor({ before: "drain" }, "prod-m02", "prod-w01", "prod-w02", "prod-w03")).toEqual(
      [
        /prod-w01 would stop at .* default\/bare/,
        /prod-w02 .* allow nothing now: default\/db/,
        /prod-w03 holds the claim default\/db .* can't move/,
      ].map((pattern) => expect.stringMatching(pattern)),
    );
    expect(await warningsFor({ before: "leave", mayLoseVolumes: true }, "prod-w03")).toEqual([
      expect.stringContaining("erased"),
    ]);
    expect(await warningsFor({}, "prod-w01")).toEqual([]);
  });

  test("names missing Nodes and built-ins, but none that is disabled", async () => {
    await api.send("DELETE", "/api/v1/nodes/prod-w01");
    await api.send("DELETE", "/api/v1/namespaces/kube-system/services/kube-dns");
    await api.send("DELETE", "/apis/apps/v1/namespaces/kube-system/daemonsets/kube-proxy");
    expect(await messages()).toEqual([
      "prod-w01 is missing from the cluster",
      "the cluster lacks CoreDNS, kube-proxy",
    ]);
    const spec = { ...previous.spec, kubeadm: { proxy: { disabled: true } } };
    expect((await glance().sight(spec)).missingBuiltins).toEqual(["CoreDNS"]);
  });

  test("has one problem if the API does not answer, however often it is asked", async () => {
    await stop();
    const blind = glance({ objects: [stored("v1", "ConfigMap", "note")] });
    expect(await Promise.all([blind.sight(previous.spec), blind.goneObjects()])).toEqual([
      undefined,
      undefined,
    ]);
    expect(blind.problems).toMatchObject([{ message: expect.stringContaining("ECONNREFUSED") }]);
  });
});
