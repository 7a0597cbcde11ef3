// A real API server and etcd on loopback, with no kubelet or scheduler: the test writes what those would.
import { generateKeyPairSync } from "node:crypto";
import { join } from "node:path";
import { CoreV1Api, KubeConfig, PolicyV1Api } from "@kubernetes/client-node";
import { execa } from "execa";
import { expect, onTestFinished, test, vi } from "vitest";
import { obtain } from "../../../src/lab/supply/obtain.js";
import { KUBERNETES_VERSION, kubernetes } from "../../../src/lab/supply/recipes.js";
import { etcdPrograms } from "../../../src/lab/templates/debian.js";
import { messageOf } from "../../../src/model/errors.js";
import { ClusterApi } from "../../../src/operations/watch/kubernetes.js";
import { freePorts } from "../../clients/ports.js";
import { describeUnless } from "../../support/needs.js";
import { scratchWith } from "../fleet/support.js";

async function startApiServer() {
  const key = generateKeyPairSync("rsa", { modulusLength: 2048 }).privateKey.export({
    type: "pkcs1",
    format: "pem",
  });
  const cwd = scratchWith({ key, tokens: "admin,admin,1,system:masters\n" });
  const [client, peer, port] = await freePorts(3);
  const [clients, peers] = [client, peer].map((each) => `http://127.0.0.1:${each}`);
  const etcd = [
    `--listen-client-urls=${clients}`,
    `--advertise-client-urls=${clients}`,
    `--listen-peer-urls=${peers}`,
  ];
  const api = `--etcd-servers=${clients} --secure-port=${port} --bind-address=127.0.0.1 --advertise-address=127.0.0.1
    --endpoint-reconciler-type=none --cert-dir=. --token-auth-file=tokens --service-account-issuer=test
    --service-account-key-file=key --service-account-signing-key-file=key --service-cluster-ip-range=127.1.0.0/24
    --disable-admission-plugins=ServiceAccount,TaintNodesByCondition`;
  const options = { cwd, reject: false, stdio: "ignore", killSignal: "SIGKILL" } as const;
  const servers = [
    execa(join(await etcdPrograms(), "etcd"), etcd, options),
    execa(join(await obtain(kubernetes(KUBERNETES_VERSION)), "kube-apiserver"), api.split(/\s+/), options),
  ];
  const stop = async () => {
    for (const server of servers) server.kill();
    await Promise.all(servers);
  };
  onTestFinished(stop);
  const config = new KubeConfig();
  config.loadFromClusterAndUser(
    {
      name: "test",
      server: `https://127.0.0.1:${port}`,
      caFile: join(cwd, "apiserver.crt"),
      skipTLSVerify: false,
    },
    { name: "admin", token: "admin" },
  );
  await vi.waitFor(() => config.makeApiClient(CoreV1Api).readNamespace({ name: "default" }), {
    timeout: 600_000,
    interval: 1000,
  });
  return { config, stop };
}

const obstacle = await Promise.all([etcdPrograms(), obtain(kubernetes(KUBERNETES_VERSION))]).then(
  () => undefined,
  messageOf,
);

describeUnless(obstacle, "watch on a real API server", () => {
  test("reads nodes, pods and budgets page by page, writes Events, and fails when the server is gone", async () => {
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

    const api = new ClusterApi(config.exportConfig());
    const { hosts, pending } = await api.snapshot(true);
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
