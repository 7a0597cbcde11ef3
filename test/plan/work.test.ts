import { describe, expect, it } from "vitest";
import type { Plan } from "../../src/model/plan.js";
import { needsPreparing } from "../../src/model/work.js";
import { type File, Stack, workIn } from "../state/stack.js";
import { problemsOf } from "../support/problems.js";
import { rosterWith } from "../support/specs.js";
import { plan, pools, workOf } from "./planning.js";

const living = Stack.after();
const NTP = { ntpServers: "ntp.example.com" };

/** The nodes that have work, wave by wave. */
function wavesOf(result: Plan): string[] {
  const busy = result.work.filter(({ node }) => node in workIn(result));
  const waves = [...new Set(busy.map(({ wave }) => wave))].sort((a, b) => a - b);
  return waves.map((at) => busy.flatMap(({ node, wave }) => (wave === at ? node.slice(5) : [])).join(" "));
}

describe("an edit gives a master and a worker their work", () => {
  it.each<[string, File, string?, string?]>([
    ["cpus", { worker: { cpus: 8 } }, undefined, "drain resize kubelet"],
    [
      "kubernetesVersion",
      { kubernetesVersion: "1.37.0" },
      "drain version runtime controlPlane builtins",
      "drain version runtime",
    ],
    ["kubelet", { kubelet: { maxPods: 50 } }, "drain kubelet", "drain kubelet"],
    ["certSANs", { certSANs: "api.example.com" }, "drain controlPlane", undefined],
    ["proxy", { env: { proxy: { https: "http://proxy.test:3128" } } }, "drain runtime", "drain runtime"],
    ["ntpServers", { env: NTP }, "time", "time"],
    ["kubeProxy", { kubeProxy: { mode: "nftables" } }, "builtins", undefined],
    ["routerId", { routerId: 7 }, "endpoint", undefined],
    ["labels", { worker: { labels: { a: "b" } } }, undefined, "labels"],
    ["folder", { env: { folder: "k8s" } }, undefined, undefined],
  ])("%s", (_, file, master, worker) => {
    const work = workIn(living.plan(file));
    expect([work["prod-m01"], work["prod-w01"]]).toEqual([master, worker]);
  });

  it("and etcd restarts only for its own settings", () => {
    const kubeadm = { etcd: { local: { extraArgs: [{ name: "quota-backend-bytes", value: "1" }] } } };
    expect(workOf(living.plan({ kubeadm }), "prod-m01").parts).toContain("etcd");
  });
});

describe("an edit leaves nothing for a later one to do", () => {
  it("reordered certSANs do nothing, and ntpServers then drains no master", () => {
    const certSANs = ["b.example.com", "a.example.com"];
    const stack = Stack.after({ certSANs: certSANs.toReversed() });
    expect(stack.plan({ certSANs })).toMatchObject({ changes: [], behind: [] });
    expect(Object.values(workIn(stack.up({ certSANs }).plan({ certSANs, env: NTP })))).toEqual(
      Array(6).fill("time"),
    );
  });

  it("imageRepository restarts the workers' containerd in its own run, and not in the next", () => {
    const file = { imageRepository: "mirror.example.com/k8s" };
    expect(workIn(living.plan(file))["prod-w01"]).toBe("drain runtime");
    expect(
      workIn(
        Stack.after()
          .up(file)
          .plan({ ...file, env: NTP }),
      )["prod-w01"],
    ).toBe("time");
  });
});

describe("a default that this release renders differently", () => {
  const older = rosterWith();
  older.nodes[0] = { ...older.nodes[0], rendered: { ...older.nodes[0].rendered, controlPlane: "older" } };
  const behind = [{ node: "prod-m01", keys: ["controlPlane"], until: "restart" }];

  it("shows as behind, through any live edit", () => {
    expect(plan(older)).toMatchObject({ changes: [], behind });
    const edited = plan(older, {}, NTP);
    expect(workIn(edited)["prod-m01"]).toBe("time");
    expect(plan(edited.roster, {}, NTP).behind).toEqual(behind);
  });

  it("comes with the node's next restart", () => {
    const file = { master: { cpus: 4 } };
    const resized = plan(older, file);
    expect(workIn(resized)).toMatchObject({
      "prod-m01": "drain resize kubelet controlPlane",
      "prod-m02": "drain resize kubelet",
    });
    expect(resized.changes[0].reason).toContain("catches up on: controlPlane");
    expect(plan(resized.roster, file)).toMatchObject({ changes: [], behind: [] });
  });

  it("is also learnt from a step that found it on the node", () => {
    const reports = { "prod-m01 registration": { behind: ["controlPlane"] } };
    expect(Stack.after().up({ env: NTP }, { reports }).plan({ env: NTP })).toMatchObject({
      changes: [],
      behind,
    });
  });
});

it("names a new API server flag with its value, and so its undo", () => {
  const file = { kubeadm: { apiServer: { extraArgs: [{ name: "audit-log-maxage", value: "7" }] } } };
  const key = "kubeadm.apiServer.extraArgs.audit-log-maxage";
  expect(living.plan(file).changes[0]).toMatchObject({
    reason: `${key} is set to 7`,
    values: { [key]: { after: "7" } },
  });
  expect(Stack.after(file).plan().changes[0]).toMatchObject({
    reason: expect.stringContaining(key),
    values: { [key]: { before: "7" } },
  });
});

it.each<[File, boolean]>([
  [{ kubernetesVersion: "1.37.0" }, true],
  [{ kubelet: { maxPods: 50 } }, true],
  [{ replace: { "prod-w01": 1 } }, true],
  [{ nodes: 7 }, false],
  [{ env: NTP }, false],
])("%j has something to check before the first drain: %s", (file, checks) => {
  expect(living.plan(file).work.some(needsPreparing)).toBe(checks);
});

it("a replacement with bootstrap: none has no programs to check", () => {
  const none = { bootstrap: "none" };
  expect(
    Stack.after(none)
      .plan({ ...none, replace: { "prod-w01": 1 } })
      .work.filter(needsPreparing),
  ).toEqual([]);
});

it("the only master is not made again when its VM is gone, except by a restore", () => {
  const [one, gone] = [{ masters: 1, nodes: 3 }, ["prod-m01"]];
  const stack = Stack.after(one);
  expect(problemsOf(() => stack.plan(one, { gone }))).toMatchObject([
    { remedy: expect.stringContaining("drover restore") },
  ]);
  expect(workOf(stack.plan(one, { gone, restore: true }), "prod-m01").vm).toBe("replace");
});

describe("a VM that is to be deleted", () => {
  const gone = ["prod-w03"];

  it("is dropped from the state if it is gone, unless the engine's refresh will do that", () => {
    const retires = (facts) => workOf(living.plan({ nodes: 5 }, facts), "prod-w03").retires;
    expect([{}, { gone }, { gone, refreshing: true }].map(retires)).toEqual([false, true, false]);
  });

  it("is dropped, and never deleted, if its pool is lost", () => {
    const result = Stack.after({ env: pools(1, 1, 1) }).plan({ env: pools(1, { lost: true }, 1) });
    expect(workOf(result, "prod-w02")).toMatchObject({ vm: "delete", retires: true, mayLoseVolumes: true });
  });

  it("may lose its local volumes only if the file says so, or it is gone", () => {
    const mayLose = (file: File, facts = {}) =>
      workOf(living.plan({ nodes: 5, ...file }, facts), "prod-w03").mayLoseVolumes;
    expect([mayLose({}), mayLose({ worker: { localVolumes: "discard" } }), mayLose({}, { gone })]).toEqual([
      false,
      true,
      true,
    ]);
  });
});

describe("waves", () => {
  const KUBELET = { kubelet: { maxPods: 50 } };

  it.each<[string, File, string[]]>([
    [
      "take masters one at a time, and workers by maxUnavailable",
      { ...KUBELET, maxUnavailable: 2 },
      ["m01", "m02", "m03", "w01 w02", "w03"],
    ],
    [
      "bring all new workers before an old one is drained",
      { nodes: 8, worker: { cpus: 8 } },
      ["w04 w05", "w01", "w02", "w03"],
    ],
    [
      "take a master that is replaced, and may be dead, first",
      { master: { cpus: 4 }, replace: { "prod-m03": 1 } },
      ["m03", "m01", "m02"],
    ],
    [
      "add masters before an old one restarts",
      { masters: 5, nodes: 8, master: { cpus: 4 } },
      ["m04", "m05", "m01", "m02", "m03"],
    ],
    [
      "put drained workers together",
      { maxUnavailable: 2, replace: { "prod-w01": 1, "prod-w03": 1 } },
      ["w01 w03"],
    ],
    ["end with the nodes that leave", { nodes: 5, worker: { cpus: 8 } }, ["w01", "w02", "w03"]],
  ])("%s", (_, file, waves) => {
    expect(wavesOf(living.plan(file))).toEqual(waves);
  });

  it("begin with the worker that a failed run may have left down", () => {
    const stack = Stack.after().up(KUBELET, { failsAt: "prod-w03 registration" });
    expect(wavesOf(stack.plan()).slice(3)).toEqual(["w03", "w01", "w02"]);
  });

  it("begin with the master whose VM is gone", () => {
    expect(wavesOf(living.plan({ replace: { "prod-m01": 1 } }, { gone: ["prod-m03"] }))).toEqual([
      "m03",
      "m01",
    ]);
  });

  it("hold all masters of a restore in one", () => {
    expect(wavesOf(living.plan({}, { restore: true }))).toEqual(["m01 m02 m03", "w01", "w02", "w03"]);
  });

  it("order the nodes with no work too, which the engine may be told to replace", () => {
    expect(new Set(living.plan().work.map(({ wave }) => wave)).size).toBe(6);
  });
});
