import { CoreV1Api, PolicyV1Api } from "@kubernetes/client-node";
import { expect, test } from "vitest";
import { ClusterApi } from "../../../src/operations/watch/kubernetes.js";
import { pinnedClaims } from "../../../src/plan/local-volumes.js";
import { describeUnless } from "../../support/needs.js";
import { missingApiServer, startApiServer } from "./api-server.js";

describeUnless(await missingApiServer(), "watch on a real API server", () => {
  test("reads nodes, pods, budgets and volumes page by page, writes Events, and fails when the server is gone", async () => {
    const { config, stop } = await startApiServer();
    const core = config.makeApiClient(CoreV1Api);
    const namespace = "default";
    const ownerReferences = [
      { apiVersion: "apps/v1", kind: "ReplicaSet", name: "x", uid: "x", controller: true },
    ];
    const addPod = async (name: string, nodeName?: string, status?: object) => {
      const containers = [{ name: "c", image: "none", resources: { requests: { cpu: "0.25" } } }];
      const pod = await core.createNamespacedPod({
        namespace,
        body: { metadata: { name, labels: { name }, ownerReferences }, spec: { nodeName, containers } },
      });
      if (status)
        await core.replaceNamespacedPodStatus({
          namespace,
          name,
          body: { ...pod, status: { ...pod.status, ...status } },
        });
    };
    await core.createNode({
      body: {
        metadata: { name: "w1" },
        status: { allocatable: { cpu: "2" }, conditions: [{ type: "Ready", status: "True" }] },
      },
    });
    for (let place = 0; place < 500; place += 20)
      await Promise.all(Array.from({ length: 20 }, (_, step) => addPod(`p${place + step}`, "w1")));
    await addPod("done", "w1", { phase: "Succeeded" });
    await addPod("waits", undefined, {
      conditions: [{ type: "PodScheduled", status: "False", reason: "Unschedulable" }],
    });
    const budget = {
      metadata: { name: "b" },
      spec: { minAvailable: 1, selector: { matchLabels: { name: "p7" } } },
    };
    await config.makeApiClient(PolicyV1Api).createNamespacedPodDisruptionBudget({ namespace, body: budget });

    const matchExpressions = [{ key: "kubernetes.io/hostname", operator: "In", values: ["w1"] }];
    const volume = await core.createPersistentVolume({
      body: {
        metadata: { name: "pv" },
        spec: {
          accessModes: ["ReadWriteOnce"],
          capacity: { storage: "1Gi" },
          local: { path: "/data" },
          claimRef: { namespace, name: "db" },
          nodeAffinity: { required: { nodeSelectorTerms: [{ matchExpressions }] } },
        },
      },
    });
    await core.replacePersistentVolumeStatus({ name: "pv", body: { ...volume, status: { phase: "Bound" } } });

    const api = new ClusterApi(config.exportConfig());
    const { hosts, pending, volumes } = await api.snapshot(true);
    expect(pinnedClaims(volumes, { name: "w1", labels: {} })).toEqual(["the claim default/db (volume pv)"]);
    expect(hosts).toMatchObject([
      { name: "w1", ready: true, allocatable: { cpu: 2000 }, pods: { length: 500 } },
    ]);
    expect(hosts[0]?.pods.filter(({ pinned }) => pinned)).toMatchObject([{ name: "p7" }]);
    expect(pending).toMatchObject([{ name: "waits", requests: { cpu: 250 } }]);

    await api.announce({ action: "scale", group: "worker", from: 2, to: 3, drop: [], reason: "why" });
    await api.announce({ action: "repair", node: "w1", reason: "why" }, "it failed");
    const { items } = await core.listNamespacedEvent({ namespace, fieldSelector: "source=drover-watch" });
    expect(
      items.map(({ type, reason, involvedObject }) => `${type} ${reason} ${involvedObject.name}`).sort(),
    ).toEqual(["Normal ScaleUp kube-system", "Warning RepairFailed w1"]);

    await expect(new ClusterApi(config.exportConfig(), AbortSignal.abort()).snapshot(false)).rejects.toThrow(
      "no answer in time",
    );
    await stop();
    await expect(api.snapshot(false)).rejects.toThrow("can't use the API server");
  });
});
