import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { parse } from "yaml";
import { KubeClient } from "../../../src/clients/kubernetes/client.js";
import { openKubeconfig } from "../../../src/clients/kubernetes/kubeconfig.js";
import {
  ConflictError,
  FixedFieldError,
  type NodeApi,
  registerNode,
} from "../../../src/clients/kubernetes/node.js";
import { nodeApi } from "../../../src/clients/kubernetes/node-api.js";
import { messageOf } from "../../../src/model/errors.js";
import { registerMachine } from "../../../src/operations/register.js";
import { describeUnless } from "../../support/needs.js";
import { drover } from "../cli.js";
import { etcdFolder, kubernetesFolder, startApiServer } from "./server.js";

const obstacle = await etcdFolder()
  .then(kubernetesFolder)
  .then(() => undefined, messageOf);

describeUnless(obstacle, "registering with a real API server", () => {
  let server: Awaited<ReturnType<typeof startApiServer>>;
  let api: NodeApi;
  const NOT_READY = { key: "node.kubernetes.io/not-ready", effect: "NoSchedule" };
  const GPU = { key: "gpu", value: "true", effect: "NoSchedule" } as const;

  beforeAll(async () => {
    server = await startApiServer();
    await server.ready();
    api = nodeApi(new KubeClient(await openKubeconfig({ kubeconfig: server.kubeconfig })));
  }, 180_000);
  afterAll(() => server?.stop());

  const everything = (name: string) => ({
    name,
    labels: { tier: "gpu", empty: "" },
    annotations: { note: "a, b" },
    taints: [GPU, { key: "bare", value: "", effect: "NoExecute" } as const],
    internalAddresses: ["192.0.2.7"],
    externalAddresses: ["198.51.100.7"],
    hostnames: ["gpu.test"],
    allocatable: { cpuMillis: 2000, memoryMiB: 8192 },
    podCIDR: "198.51.100.0/25",
    providerID: `metal://${name}`,
  });

  test.each(["created", "updated"])(
    "a Node is %s with every field, and a second run writes nothing",
    async (name) => {
      if (name === "updated") await api.create({ metadata: { name } });
      expect((await registerNode(api, everything(name))).changed).toBe(true);
      const node = await api.get(name);
      expect(node).toMatchObject({
        metadata: { labels: { tier: "gpu", empty: "" }, annotations: { note: "a, b" } },
        spec: {
          taints: expect.arrayContaining([GPU, { key: "bare", effect: "NoExecute" }, NOT_READY]),
          podCIDRs: ["198.51.100.0/25"],
          providerID: `metal://${name}`,
        },
        status: {
          allocatable: { cpu: "2", memory: "8Gi" },
          addresses: [
            { type: "InternalIP", address: "192.0.2.7" },
            { type: "ExternalIP", address: "198.51.100.7" },
            { type: "Hostname", address: "gpu.test" },
          ],
        },
      });
      expect(await registerNode(api, everything(name))).toEqual({ changed: false, node });
    },
  );

  test("what is no longer wanted goes, and other owners' entries stay", async () => {
    const name = "shared";
    const status = {
      addresses: [{ type: "InternalIP", address: "192.0.2.7" }],
      capacity: { cpu: "4", memory: "9Gi" },
    };
    await api.create({ metadata: { name, labels: { theirs: "1" }, annotations: { theirs: "2" } }, status });
    await registerNode(api, everything(name));
    await server.kubectl("taint", "node", name, "theirs:NoSchedule");
    await server.kubectl("cordon", name);

    const none = { taints: [], internalAddresses: [], externalAddresses: [], hostnames: [] };
    const { node } = await registerNode(api, { name, labels: {}, annotations: {}, allocatable: {}, ...none });
    expect([node.metadata.labels, node.metadata.annotations]).toEqual([{ theirs: "1" }, { theirs: "2" }]);
    expect(node.spec?.taints?.map(({ key }) => key).sort()).toEqual([NOT_READY.key, "theirs"]);
    expect(node).toMatchObject({
      spec: { unschedulable: true },
      status: { ...status, allocatable: status.capacity },
    });
  });

  test("a write that lands between read and write is kept", async () => {
    const name = "raced";
    const races = [
      () => api.create({ metadata: { name } }),
      () => server.kubectl("taint", "node", name, "late:NoSchedule"),
    ];
    const racing = { ...api, get: (name: string) => api.get(name).finally(races.shift()) };
    const { node } = await registerNode(racing, { name, taints: [GPU] });
    expect(node.spec?.taints?.map(({ key }) => key).sort()).toEqual(["gpu", "late", NOT_READY.key]);
  });

  test("conflicts are not retried for ever", async () => {
    const stale = await api.create({ metadata: { name: "stale" } });
    await registerNode(api, { name: "stale", labels: { a: "b" } });
    const attempt = registerNode({ ...api, get: async () => stale }, { name: "stale", taints: [GPU] });
    await expect(attempt).rejects.toThrow(ConflictError);
  });

  test.each([{ podCIDR: "198.51.100.128/25" }, { providerID: "metal://other" }])(
    "%j on a Node with another is refused whole",
    async (change) => {
      const { node } = await registerNode(api, everything("fixed"));
      const attempt = registerNode(api, { name: "fixed", hostnames: ["new.test"], ...change });
      await expect(attempt).rejects.toThrow(FixedFieldError);
      expect(await api.get("fixed")).toEqual(node);
    },
  );

  test.each([
    [{ user: "guest" }, /403[\s\S]*nodes\/status/],
    [{ user: "stranger" }, /401[\s\S]*expired/],
    [{ cluster: "untrusted" }, /self.signed certificate/],
  ])("%j fails with its cause", async (choice, message) => {
    await expect(
      registerMachine({ name: "a" }, { kubeconfig: server.kubeconfig, ...choice }),
    ).rejects.toThrow(message);
  });

  describe("drover register", () => {
    const register = (...args: string[]) =>
      drover(["register", ...args], { env: { KUBECONFIG: server.kubeconfig } });

    test("checks, creates, finds nothing to do, and removes what is left out", async () => {
      const neighbour = await api.create({ metadata: { name: "gpu10" } });
      const flags = [
        "gpu1",
        "--label",
        "a=1",
        "--label",
        "b=2",
        "--taint",
        "gpu=true:NoSchedule",
        "--cpu",
        "3500m",
      ];
      expect((await register(...flags, "--check")).stdout).toMatch(/^changed\n/);
      expect(await api.get("gpu1")).toBeUndefined();

      const [verdict, ...yaml] = (await register(...flags, "--memory", "2Gi")).stdout.split("\n");
      expect(verdict).toBe("changed");
      expect(parse(yaml.join("\n"))).toMatchObject({
        metadata: { name: "gpu1", labels: { a: "1", b: "2" } },
        status: { allocatable: { cpu: "3500m", memory: "2Gi" } },
      });
      expect((await register(...flags, "--memory", "2048")).stdout).toMatch(/^unchanged\n/);

      const { changed, node } = JSON.parse((await register("gpu1", "--label", "a=3", "--json")).stdout);
      expect([changed, node.metadata.labels, node.spec.taints]).toEqual([true, { a: "3" }, [NOT_READY]]);
      expect(await api.get("gpu10")).toEqual(neighbour);
    }, 120_000);

    test("names every bad flag at once, and exits 2", async () => {
      const flags = [
        "--label",
        "novalue",
        "--label",
        "bad key=1",
        "--annotation",
        "drover/x=1",
        "--taint",
        "a:Never",
      ];
      const { exitCode, stderr } = await register("bad name", ...flags, "--internal-address", "1.2.3");
      expect(exitCode).toBe(2);
      expect(stderr.match(/^\S[^:]*/gm)?.sort()).toEqual([
        "--annotation",
        "--internal-address",
        "--label",
        "--label bad key",
        "--taint",
        "name",
      ]);
    });
  });
});
