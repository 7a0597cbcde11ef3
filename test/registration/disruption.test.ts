import { describe, expect, it } from "vitest";
import { drain } from "../../src/registration/steps/drain.js";
import { leave } from "../../src/registration/steps/leave.js";
import { Cluster } from "./cluster.js";

const KUBELET = { kubelet: { maxPods: 50 } };
const replace = (...names: string[]) => ({
  replace: Object.fromEntries(names.map((name) => [`prod-${name}`, 1])),
});

describe("the drain before a restart", () => {
  it.each([
    ["w01", KUBELET, ["cordon w01", "evict w01"]],
    ["w01", { worker: { cpus: 8 } }, ["cordon w01", "evict w01"]],
    ["m01", KUBELET, ["cordon m01", "evict m01", "lead m02", "stop keepalived m01"]],
    ["m02", { renew: 1 }, ["cordon m02", "evict m02", "stop keepalived m02"]],
    ["m01", { master: { taints: "a:NoExecute" } }, ["cordon m01", "evict m01"]],
    ["w01", { renew: 1 }, []],
  ])("of %s for %j", async (name, file, log) => {
    const cluster = new Cluster();
    await cluster.run(drain, name, file);
    expect(cluster.log).toEqual(log);
  });

  it("has the scheduler avoid the workers of later waves, and keeps their other taints", async () => {
    const cluster = new Cluster();
    const theirs = { key: "theirs", effect: "NoSchedule" };
    cluster.machines.w03.node.spec.taints = [theirs];
    await cluster.run(drain, "w02", KUBELET);
    const taints = ["w01", "w02", "w03"].map((name) => cluster.machines[name].node.spec.taints ?? []);
    expect(taints).toEqual([[], [], [theirs, { key: "drover/due", effect: "PreferNoSchedule" }]]);
  });

  it("leaves pods their grace where the kubelet fails the probe but renews its Lease", async () => {
    const cluster = new Cluster();
    cluster.machines.w01.hasServingCertificate = false;
    await cluster.run(drain, "w01", KUBELET);
    expect(cluster.log).toEqual(["cordon w01", "evict w01"]);
  });

  it("never happens for a mark that the plan did not announce", async () => {
    const cluster = new Cluster();
    cluster.machines.m01.marks["control-plane"] = "of another release";
    await cluster.run(drain, "m01", { env: { ntpServers: "ntp.test" } });
    expect(cluster.log).toEqual([]);
  });

  it("is skipped where a failed run has put the last good settings back", async () => {
    const cluster = new Cluster();
    cluster.stack.up(KUBELET, { failsAt: "prod-m01 registration" });
    expect(cluster.brief().work[0]).toMatchObject({ node: "prod-m01", before: "drain" });
    await cluster.run(drain, "m01");
    expect(cluster.log).toEqual([]);
  });

  it("is refused for a master while another is down", async () => {
    const cluster = new Cluster();
    cluster.machines.m03.up = false;
    await expect(cluster.run(drain, "m01", KUBELET)).rejects.toThrow("etcd would lose quorum, as prod-m03");
    expect(cluster.log).toEqual([]);
  });

  it("gives a master back to service if another goes down meanwhile", async () => {
    const cluster = new Cluster();
    cluster.on["evict m01"] = () => (cluster.machines.m03.up = false);
    await expect(cluster.run(drain, "m01", KUBELET)).rejects.toThrow("etcd would lose quorum");
    expect(cluster.log).toEqual(["cordon m01", "evict m01", "start keepalived m01", "uncordon m01"]);
  });

  it("leaves the only master its endpoint", async () => {
    const one = { masters: 1, nodes: 3 };
    const cluster = new Cluster(one);
    await cluster.run(drain, "m01", { ...one, ...KUBELET });
    expect(cluster.log).toEqual(["cordon m01", "evict m01"]);
  });

  it("does not count masters that a failed run was adding as missing from etcd", async () => {
    const cluster = new Cluster({ masters: 1, nodes: 3 });
    const grown = { masters: 3, nodes: 5, ...KUBELET };
    cluster.stack.up(grown, { failsAt: "prepare" });
    await cluster.run(drain, "m01", grown);
    expect(cluster.log).toEqual(["cordon m01", "evict m01"]);
  });

  it("does not hold up a master's restart while no API server answers, as that may be the cure", async () => {
    const cluster = new Cluster();
    for (const machine of Object.values(cluster.machines)) machine.apiReady = false;
    await cluster.run(drain, "m01", KUBELET);
    await expect(cluster.run(drain, "w01", KUBELET)).rejects.toThrow("No master answers");
    expect(cluster.log).toEqual([]);
  });
});

describe("a node that leaves", () => {
  it.each([
    ["w01", true, ["cordon w01", "evict w01", "stop.sh w01", "delete node w01"]],
    ["w01", false, ["cordon w01", "delete pods of w01", "out of service w01", "delete node w01"]],
    [
      "m01",
      true,
      [
        "cordon m01",
        "evict m01",
        "lead m02",
        "stop keepalived m01",
        "remove member m01",
        "stop.sh m01",
        "delete node m01",
      ],
    ],
    [
      "m01",
      false,
      ["remove member m01", "cordon m01", "delete pods of m01", "out of service m01", "delete node m01"],
    ],
  ])("goes in order, and only once: %s, up: %s", async (name, up, log) => {
    const cluster = new Cluster();
    cluster.machines[name].up = up;
    await cluster.run(drain, name, replace(name));
    await cluster.run(leave, name, replace(name));
    expect(cluster.log).toEqual(log);
  });

  it("takes pods again, and stays a member, if its pods can't be moved", async () => {
    const cluster = new Cluster();
    cluster.failAt("evict m02", "Cannot evict pod as it would violate the pod's disruption budget");
    await expect(cluster.run(drain, "m02", replace("m02"))).rejects.toThrow("disruption budget");
    expect(cluster.log).toEqual(["cordon m02", "evict m02", "uncordon m02"]);
  });

  it("takes pods again if a volume does not detach", async () => {
    const cluster = new Cluster();
    cluster.lists.volumeattachments = [
      { metadata: {}, spec: { nodeName: "prod-w01", source: { persistentVolumeName: "db" } } },
    ];
    await expect(cluster.run(drain, "w01", replace("w01"))).rejects.toThrow(
      "db would be deleted with the VM",
    );
    expect(cluster.log).toEqual(["cordon w01", "evict w01", "uncordon w01"]);
    cluster.machines.w01.node = undefined;
    await expect(cluster.run(leave, "w01")).rejects.toThrow("db would be deleted with the VM");
  });

  it("is not touched while it holds a local volume, unless the file gives that up", async () => {
    const cluster = new Cluster();
    const matchExpressions = [{ key: "kubernetes.io/hostname", operator: "In", values: ["prod-w01"] }];
    const spec = {
      local: { path: "/data" },
      claimRef: { namespace: "shop", name: "db" },
      nodeAffinity: { required: { nodeSelectorTerms: [{ matchExpressions }] } },
    };
    cluster.lists.persistentvolumes = [{ metadata: { name: "pv" }, spec, status: { phase: "Bound" } }];
    await expect(cluster.run(drain, "w01", replace("w01"))).rejects.toThrow("would be erased with its VM");
    expect(cluster.log).toEqual([]);
    await cluster.run(drain, "w01", { ...replace("w01"), worker: { localVolumes: "discard" } });
    expect(cluster.log).toContain("delete node w01");
  });

  it("is refused if etcd would lose quorum, but not for a dead master that leaves too", async () => {
    const cluster = new Cluster();
    cluster.machines.m03.up = false;
    await expect(cluster.run(drain, "m02", replace("m02"))).rejects.toThrow("etcd would lose quorum");
    expect(cluster.log).toEqual([]);
    await cluster.run(drain, "m02", replace("m02", "m03"));
    expect(cluster.log.filter((line) => line.startsWith("remove"))).toEqual([
      "remove member m03",
      "remove member m02",
    ]);
  });

  it("is still taken out of etcd if someone has deleted its Node", async () => {
    const cluster = new Cluster();
    cluster.machines.m02.node = undefined;
    await cluster.run(leave, "m02");
    expect(cluster.log).toContain("remove member m02");
  });
});

describe("a stored delete that the engine is told to run", () => {
  it("refuses the only master", async () => {
    const one = { masters: 1, nodes: 3 };
    await expect(new Cluster(one).run(leave, "m01", one)).rejects.toThrow("prod-m01 is the only master");
  });

  it("refuses a node that could not be cloned again, and leaves a restore's masters alone", async () => {
    const cluster = new Cluster();
    const run = (more: object) => leave({ node: cluster.machines.m01.peer }, { ...cluster.brief(), ...more });
    await expect(run({ uncloneable: ["prod-m01"] })).rejects.toThrow("Its template is missing");
    await run({ restore: import.meta.filename });
    expect(cluster.log).toEqual([]);
  });
});
