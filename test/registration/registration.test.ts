import { describe, expect, it, vi } from "vitest";
import { BACK } from "../../src/registration/parts/trial.js";
import { drain } from "../../src/registration/steps/drain.js";
import { registration } from "../../src/registration/steps/registration.js";
import { Cluster } from "./cluster.js";

// These three run kubeadm itself.
vi.mock("../../src/registration/builtins.js", () => ({
  mendStoredConfiguration: async () => {},
  updateBuiltins: async () => {},
}));
vi.mock("../../src/registration/join.js", async (real) => ({
  ...(await real()),
  join: ({ host }) => host.script("join"),
}));
vi.mock("../../src/registration/initialise.js", async (real) => ({
  ...(await real()),
  initialise: ({ host }) => host.script("init"),
}));

const KUBELET = { kubelet: { maxPods: 50 } };
const FLAG = { kubeadm: { apiServer: { extraArgs: [{ name: "v", value: "2" }] } } };
const NTP = { env: { ntpServers: "ntp.test" } };
const LABEL = { worker: { labels: { a: "b" } } };

/** Runs the node's drain and its registration. `log` then has only what the second did. */
async function work(cluster: Cluster, name: string, file = {}) {
  await cluster.run(drain, name, file);
  cluster.log.length = 0;
  const { identity: _identity, dataId: _dataId, ...leftovers } = await cluster.run(registration, name, file);
  return leftovers;
}

describe("a member gets the planned parts and no other", () => {
  it.each([
    ["w01", NTP, ["time.sh w01"]],
    ["w01", LABEL, ["apply labels"]],
    ["w01", { worker: { disk: "90Gi" } }, ["grow.sh w01"]],
    ["w01", KUBELET, ["kubelet.sh w01", "running.sh w01", "uncordon w01"]],
    ["w01", { worker: { cpus: 8 } }, ["kubelet.sh w01", "running.sh w01", "uncordon w01"]],
    ["w01", { renew: 1 }, ["kubelet.sh w01"]],
    ["m02", FLAG, ["control-plane.sh m02", "running.sh m02", "uncordon m02"]],
    [
      "m02",
      { ...FLAG, flannel: { image: "flannel.test/flannel:2" } },
      ["control-plane.sh m02", "uncordon m02"],
    ],
    ["m02", { renew: 1 }, ["control-plane.sh m02", "kubelet.sh m02", "running.sh m02", "uncordon m02"]],
  ])("%s for %j", async (name, file, log) => {
    const cluster = new Cluster();
    expect(await work(cluster, name, file)).toEqual({});
    expect(cluster.log).toEqual(log);
  });

  it("and does not restart again for a part that its marks show as done", async () => {
    const cluster = new Cluster();
    await work(cluster, "m02", FLAG);
    await work(cluster, "m02", FLAG);
    expect(cluster.log).toEqual([]);
  });

  it.each([
    ["m01", { "control-plane": "of another release" }, { behind: ["controlPlane"] }],
    ["w01", { runtime: "of another release" }, { behind: ["runtime"] }],
    ["w01", { kubelet: undefined }, { putOff: ["kubelet"] }],
    ["w01", { version: "1.33.0" }, { putOff: ["version"] }],
  ])("so %s only reports the unannounced %o", async (name, marks, leftovers) => {
    const cluster = new Cluster();
    Object.assign(cluster.machines[name].marks, marks);
    expect(await work(cluster, name, NTP)).toEqual(leftovers);
    expect(cluster.log).toEqual([`time.sh ${name}`]);
  });
});

describe("a node that is down", () => {
  it("gets its labels and taints through a master", async () => {
    const cluster = new Cluster();
    cluster.machines.w01.up = false;
    expect(await work(cluster, "w01", { worker: { labels: { a: "b" }, taints: "a:NoSchedule" } })).toEqual(
      {},
    );
    expect(cluster.log).toEqual(["apply labels"]);
    expect(cluster.machines.w01.node.spec.taints).toEqual([{ key: "a", effect: "NoSchedule" }]);
  });

  it("fails an edit that needs a login, and puts off what only mends an earlier run", async () => {
    const cluster = new Cluster();
    cluster.machines.w01.up = false;
    await expect(work(cluster, "w01", NTP)).rejects.toThrow("SSH at 10.20.0.41");
    cluster.stack.up(NTP, { failsAt: "prod-w01 registration" });
    expect(await work(cluster, "w01")).toEqual({ putOff: ["time"] });
  });
});

describe("new settings that fail", () => {
  it("let the node take pods again once the last good ones are back, and the run fails with the cause", async () => {
    const cluster = new Cluster();
    cluster.failAt("kubelet.sh w01", `unknown field. ${BACK}`);
    await expect(work(cluster, "w01", KUBELET)).rejects.toThrow("unknown field");
    expect(cluster.log).toEqual(["kubelet.sh w01", "uncordon w01"]);
  });

  it("leave it cordoned if it is not back", async () => {
    const cluster = new Cluster();
    cluster.failAt("kubelet.sh w01");
    await expect(work(cluster, "w01", KUBELET)).rejects.toThrow("it failed");
    expect(cluster.machines.w01.node.spec.unschedulable).toBe(true);
  });

  it("are undone on the only master with no API to ask", async () => {
    const one = { masters: 1, nodes: 3 };
    const cluster = new Cluster(one);
    cluster.stack.up({ ...one, ...FLAG }, { failsAt: "prod-m01 registration" });
    Object.assign(cluster.machines.m01, { apiReady: false }).marks["control-plane"] = undefined;
    expect(await work(cluster, "m01", one)).toEqual({});
    expect(cluster.log).toEqual(["control-plane.sh m01", "apply labels", "running.sh m01"]);
  });
});

it("a patch that was withdrawn installs the updates anew when it is asked for again", async () => {
  const PATCH = { patch: { "prod-w01": 1 } };
  const cluster = new Cluster();
  await cluster.run(drain, "w01", PATCH);
  cluster.stack.up(PATCH, { failsAt: "prod-w01 drain" });
  await work(cluster, "w01");
  cluster.stack.up();
  await cluster.run(drain, "w01", PATCH);
  expect(cluster.log).toContain("patch.sh w01");
});

describe("a withdrawn replacement", () => {
  const REPLACE = { replace: { "prod-w01": 1 } };

  it("whose drain was cut off has its node uncordoned, and nothing restarted", async () => {
    const cluster = new Cluster();
    await cluster.run(drain, "w01", KUBELET);
    cluster.stack.up(REPLACE, { failsAt: "prod-w01 drain" });
    await work(cluster, "w01");
    expect(cluster.log).toEqual(["apply labels", "running.sh w01", "uncordon w01"]);
  });

  it("whose node had left joins it again, and initialises nothing", async () => {
    const cluster = new Cluster();
    const { w01 } = cluster.machines;
    const { node } = w01;
    cluster.stack.up(REPLACE, { failsAt: "prod-w01 vm" });
    Object.assign(w01, { node: undefined }).marks.joined = undefined;
    cluster.on["join.sh w01"] = () => (Object.assign(w01, { node }).marks.joined = "yes");
    await work(cluster, "w01");
    expect(cluster.log).toEqual(["join.sh w01", "grow.sh w01", "apply labels", "running.sh w01"]);
  });
});

describe("a registration refuses", () => {
  it("a master that has the cluster's CA and other data", async () => {
    const cluster = new Cluster();
    cluster.machines.m02.facts.push("dataId other");
    await expect(work(cluster, "m02", NTP)).rejects.toThrow("has the cluster's CA but not its data");
    expect(cluster.log).toEqual([]);
  });

  it("to renew expired certificates unasked", async () => {
    const cluster = new Cluster();
    cluster.machines.m02.facts.push("controlPlaneExpired");
    await expect(work(cluster, "m02", NTP)).rejects.toThrow("Run `drover renew`");
    expect(cluster.log).toEqual([]);
  });
});

it.each([
  ["has joined", "yes", "join.sh m01"],
  ["has not joined", undefined, "init.sh m01"],
])("the first master of a cluster with no identity, when each other %s: %s, %s", async (_, joined, first) => {
  const cluster = new Cluster();
  for (const machine of Object.values(cluster.machines)) machine.marks.joined = joined;
  const { m01 } = cluster.machines;
  m01.marks.joined = undefined;
  cluster.on[first] = () => (m01.marks.joined = "yes");
  await registration({ node: m01.peer }, { ...cluster.brief(), firstMaster: "prod-m01" });
  expect(cluster.log.filter((line) => /^(join|init)/.test(line))).toEqual([first]);
});

it("a cordon that an administrator has set outlasts a restart", async () => {
  const cluster = new Cluster();
  cluster.machines.w01.node.spec.unschedulable = true;
  await work(cluster, "w01", KUBELET);
  expect(cluster.log).toEqual(["kubelet.sh w01"]);
});
