import { describe, expect, it } from "vitest";
import { clusterInputsOf, nodeInputsOf } from "../../src/state/attempt.js";
import { machineStateOf } from "../../src/state/machine.js";
import { CLUSTER_TYPE } from "../../src/state/names.js";
import { hostKeysOf, readPrevious } from "../../src/state/previous.js";
import { workOf } from "../plan/planning.js";
import { problemsOf } from "../support/problems.js";
import { specWith } from "../support/specs.js";
import { type File, Stack, workIn } from "./stack.js";

const resourcesOf = (stack: Stack) => structuredClone([...stack.stored.values()]);

describe("a state", () => {
  it("with no cluster has no roster", () => {
    expect(readPrevious([])).toMatchObject({ runs: 0, settled: false, finished: true });
    expect(readPrevious([]).roster).toBeUndefined();
  });

  it("after a good run holds the planned nodes, and what the steps reported", () => {
    const { previous } = Stack.after();
    expect(previous.roster.nodes).toEqual(new Stack().plan().roster.nodes);
    expect(previous).toMatchObject({ runs: 1, settled: true, finished: true, dataId: "data" });
    expect(previous.roster.cluster.identity).toBe("sha256:ca");
    expect(hostKeysOf(previous)["prod-w03"]).toBe("key of vm-6.1");
  });

  it("is refused if it has nodes and no record of their cluster, or comes from a newer drover", () => {
    const [cluster, ...rest] = resourcesOf(Stack.after());
    const which = { urn: cluster.urn, principal: "prod.k8s.example.com" };
    expect(problemsOf(() => readPrevious(rest, which))[0].message).toContain("not its record");
    cluster.outputs.format = 99;
    expect(problemsOf(() => readPrevious([cluster, ...rest]))[0].message).toContain("newer drover");
  });

  it("is found by its principal when the Cluster has another URN, and not by another cluster", () => {
    const [resources, urn] = [resourcesOf(Stack.after()), `urn:pulumi:prod::drover::${CLUSTER_TYPE}::new`];
    expect(readPrevious(resources, { urn, principal: "prod.k8s.example.com" }).nodes.size).toBe(6);
    expect(readPrevious(resources, { urn, principal: "test.k8s.example.com" }).nodes.size).toBe(0);
  });

  it("counts runs past every command's revision, even if the Cluster's own count is older", () => {
    const resources = resourcesOf(Stack.after().up({ worker: { labels: { a: "b" } } }));
    resources[0].outputs.runs = 1;
    expect(readPrevious(resources).runs).toBe(2);
  });

  describe("of a node that later runs leave alone", () => {
    const find = (stack: Stack, end: string) =>
      [...stack.stored.values()].find(({ urn }) => urn.endsWith(end));

    it("keeps the attempt that made it, so that the engine need not write", () => {
      const stack = Stack.after();
      const made = structuredClone(find(stack, "Node::prod-w01"));
      expect(made.outputs.attempt).toMatchObject({ run: 1 });
      expect(find(stack.up().up(), "Node::prod-w01")).toEqual(made);
    });

    it("drops an attempt that holds its old settings", () => {
      const stack = Stack.after({ worker: { labels: { a: "old-value" } } }).up();
      expect(JSON.stringify(find(stack, "Node::prod-w01"))).toContain("old-value");
      expect(JSON.stringify(find(stack.up(), "Node::prod-w01"))).not.toContain("old-value");
    });

    it("is not taken for half made when its VM is later replaced by hand, or a command is deleted", () => {
      const stack = Stack.after().up();
      stack.vm("prod-w01").id = "another";
      stack.stored.delete(find(stack, "::prod-w02-drain").urn);
      expect(stack.node("prod-w01")).toMatchObject({ stage: "cloned", halfMade: false });
      expect(stack.node("prod-w02")).toMatchObject({ unfinished: false });
    });
  });

  it("keeps an unfinished attempt through a run that stores only the Cluster's outputs", () => {
    const file = { kubelet: { maxPods: 50 } };
    const stack = Stack.after().up(file, { failsAt: "prod-w01 registration" });
    const { begun } = stack.node("prod-w01");
    const [, ...rest] = resourcesOf(stack);
    const [cluster] = resourcesOf(stack.up(file, { failsAt: "prod-w01 registration" }));
    expect(begun.drained).toBe(true);
    expect(readPrevious([cluster, ...rest]).nodes.get("prod-w01")).toMatchObject({ unfinished: true, begun });
  });

  it("keeps the config of the last run that finished through any number that fail", () => {
    const stack = Stack.after({ maxUnavailable: 2 });
    for (const maxUnavailable of [1, 3])
      stack.up({ maxUnavailable, kubelet: { maxPods: 50 } }, { failsAt: "prepare" });
    expect(stack.previous).toMatchObject({
      finished: false,
      applied: { maxUnavailable: 2 },
      spec: { maxUnavailable: 3 },
    });
  });
});

describe("a node", () => {
  it.each([
    ["prod-w04 vm", undefined],
    ["prod-w04 trust", { stage: "cloned", halfMade: true, failedContact: true }],
    ["prod-w04 registration", { stage: "trusted", halfMade: true, failedContact: false }],
  ])("that is new and failed at %s is %j", (failsAt, history) => {
    const node = Stack.after().up({ nodes: 7 }, { failsAt }).node("prod-w04");
    expect(node).toEqual(history && expect.objectContaining(history));
  });

  it.each([
    ["drain", 1, { stage: "member", awaitsReplacement: true, begun: { parts: ["membership"] } }],
    ["vm", 1, { stage: "member", awaitsReplacement: true, begun: { leaving: true, drained: true } }],
    ["trust", 2, { stage: "cloned", furthest: "member", awaitsReplacement: false }],
    ["registration", 2, { stage: "trusted", furthest: "member", awaitsReplacement: false }],
  ])("whose replacement failed at its %s has generation %d", (step, generation, history) => {
    const stack = Stack.after().up({ replace: { "prod-w01": 1 } }, { failsAt: `prod-w01 ${step}` });
    expect(stack.node("prod-w01")).toMatchObject({ ...history, unfinished: true, record: { generation } });
  });

  it("is done before the wave that failed, begun in it, and untouched after it", () => {
    const { nodes } = Stack.after().up(
      { kubelet: { maxPods: 50 } },
      { failsAt: "prod-w02 registration" },
    ).previous;
    const seen = ["prod-w01", "prod-w02", "prod-w03"].map((name) => nodes.get(name));
    expect(seen.map(({ record }) => "kubelet" in record.settings)).toEqual([true, false, false]);
    expect(seen.map(({ begun }) => begun?.parts)).toEqual([undefined, ["kubelet", "membership"], undefined]);
  });

  it("may have been begun on if it shares the wave that failed", () => {
    const file = { maxUnavailable: 2, kubelet: { maxPods: 50 } };
    const { nodes } = Stack.after().up(file, { failsAt: "prod-w01 drain" }).previous;
    expect([...nodes].flatMap(([name, { begun }]) => (begun ? name : []))).toEqual(["prod-w01", "prod-w02"]);
  });

  it("has the size that its VM has, so drift is planned as a drained restart", () => {
    const stack = Stack.after();
    stack.vm("prod-w01").memory = 1024;
    expect(stack.plan().changes).toMatchObject([{ action: "restart", reason: "memory 1Gi -> 8Gi" }]);
    expect(workIn(stack.plan())).toEqual({ "prod-w01": "drain resize kubelet" });
  });

  it("keeps a disk that has grown, and still has its file systems to grow", () => {
    const grown = { worker: { disk: "100Gi" } };
    const stack = Stack.after().up(grown, { failsAt: "prod-w01 registration" });
    expect(["prod-w01", "prod-w02"].map((name) => stack.node(name).record.diskGiB)).toEqual([100, 80]);
    expect(workIn(stack.plan(grown))["prod-w01"]).toBe("disk");
    expect(problemsOf(() => stack.plan())[0].key).toContain("disk");
  });

  it("whose VM a refresh has dropped keeps its place, and is made again", () => {
    const stack = Stack.after().dropVm("prod-w02");
    expect(workIn(stack.plan())).toEqual({ "prod-w02": "leave replace" });
    expect(stack.plan().roster.nodes[4]).toMatchObject({ name: "prod-w02", serial: 5, generation: 2 });
  });

  it("runs no version before it has joined, so a mistyped one is no bar to a lower one", () => {
    const stack = new Stack().up({ kubernetesVersion: "1.36.99" }, { failsAt: "prod-m01 registration" });
    expect(stack.plan().roster.cluster.kubernetesVersion).toBe("1.36.8");
  });

  it("gets what its step put off in the next run, which bears it being down again", () => {
    const file = { env: { ntpServers: "ntp.test" } };
    const stack = Stack.after().up(file, { reports: { "prod-w02 registration": { putOff: ["time"] } } });
    expect(workIn(stack.plan(file))).toEqual({ "prod-w02": "time" });
    expect(workOf(stack.plan(file), "prod-w02").mayBeDown).toBe(true);
    expect(workIn(stack.up(file).plan(file))).toEqual({});
  });

  it("is a member once it is trusted, with bootstrap: none", () => {
    const stack = Stack.after({ bootstrap: "none" });
    expect(stack.node("prod-w01").stage).toBe("member");
    expect(workIn(stack.plan({ bootstrap: "none" }))).toEqual({});
  });
});

describe("the cluster's record after a failed run", () => {
  it("trusts only the user CAs that every node has", () => {
    const file = { env: { vault: { trustedUserMounts: "next" } } };
    const stack = Stack.after().up(file, { failsAt: "prod-w03 trust" });
    expect(stack.previous.roster.cluster.userMounts).toEqual(["drover-ssh-user"]);
    expect(stack.up(file).previous.roster.cluster.userMounts).toEqual(["drover-ssh-user", "next"]);
  });

  it("holds the requests that are carried out, and no other", () => {
    const file = { replace: { "prod-w01": 1, "prod-w02": 1 } };
    const { cluster } = Stack.after().up(file, { failsAt: "prod-w02 drain" }).previous.roster;
    expect(cluster.requests.replace).toEqual({ "prod-w01": "1" });
    expect(Object.keys(cluster.spent)).toEqual(["replace.prod-w01"]);
  });

  it("lets a renewal go on with the nodes that it has not reached", () => {
    const stack = Stack.after().up({ renew: 1 }, { failsAt: "prod-w02 trust" });
    expect(Object.keys(workIn(stack.plan({ renew: 1 })))).toEqual(["prod-w02", "prod-w03"]);
  });

  it("says what is left of a request of watch", () => {
    const asked = { runs: 1, at: "2026-01-01T00:00:00.000Z", groups: {}, renew: false };
    const watchRequest = { ...asked, replace: ["prod-w01", "prod-w02"] };
    const { previous } = Stack.after().up({}, { watchRequest, failsAt: "prod-w02 drain" });
    expect(previous).toMatchObject({
      byWatch: true,
      unfinished: { watchRequest: { replace: ["prod-w02"] } },
    });
  });
});

describe("the commands whose input an edit changes", () => {
  const none = { bootstrap: "none" };
  it.each<[string, File, string[], File?]>([
    ["nothing", {}, []],
    ["another node", { nodes: 7 }, []],
    ["a key that the VM carries", { env: { folder: "k8s" } }, []],
    ["a label", { worker: { labels: { a: "b" } } }, ["registration"]],
    ["a user CA", { env: { vault: { trustedUserMounts: "next" } } }, ["trust"]],
    ["the kubelet", { kubelet: { maxPods: 50 } }, ["drain", "registration", "prepare"]],
    ["a replacement", { replace: { "prod-w01": 1 } }, ["drain", "trust", "registration", "prepare"]],
    ["a removal", { nodes: 5 }, ["members"]],
    ["a disk with no Kubernetes", { ...none, worker: { disk: "90Gi" } }, ["trust"], none],
  ])("%s", (_, { env, ...cluster }, changed, before = {}) => {
    const stack = Stack.after(before);
    const { previous } = stack;
    const run = { spec: specWith(cluster, env), previous, plan: stack.plan({ env, ...cluster }) };
    const own = nodeInputsOf(run, run.plan.roster.nodes[3], workOf(run.plan, "prod-w01"));
    const inputs = before.bootstrap
      ? { drain: own.drain, trust: own.trust }
      : { ...own, ...clusterInputsOf(run) };
    const stored = { ...previous.nodes.get("prod-w01").inputs, ...previous.inputs };
    expect(Object.keys(inputs).filter((step) => inputs[step] !== stored[step])).toEqual(changed);
  });
});

it("tells a VM's own disks from those that something else attached", () => {
  const disks = [
    { label: "disk0", size: 30 },
    { label: "orphaned_disk_0", size: 500, path: "fcd/a.vmdk" },
    { label: "disk1", size: 5 },
  ];
  expect(machineStateOf({ uuid: "u", disks })).toMatchObject({
    id: "u",
    diskGiB: 30,
    disks: [{ label: "disk0" }, { label: "disk1" }],
    foreignDisks: ["fcd/a.vmdk"],
  });
});
