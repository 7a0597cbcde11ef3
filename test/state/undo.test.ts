// Each test has a run fail somewhere, and then asks what the old file, or the same one, would do.
import { describe, expect, it } from "vitest";
import { reviewPlan } from "../../src/operations/review/review.js";
import { actions, workOf } from "../plan/planning.js";
import { problemsOf } from "../support/problems.js";
import { type File, Stack, workIn } from "./stack.js";

const REPLACE = { replace: { "prod-w02": 1 } };
const ROLL = { env: { template: "next" }, roll: { worker: 1 } };
const FLAG = { kubeadm: { apiServer: { extraArgs: [{ name: "v", value: "2" }] } } };
const failed = (file: File, failsAt: string, facts = {}) => Stack.after().up(file, { failsAt, ...facts });

function expectSettled(stack: Stack, file: File = {}, facts = {}) {
  const again = stack.up(file, facts).plan(file);
  expect([again.changes, workIn(again)]).toEqual([[], {}]);
}

describe("a replacement that a disruption budget blocks", () => {
  it("is withdrawn by the old file, which keeps the VM and only sees that it takes pods", () => {
    const stack = failed(REPLACE, "prod-w02 drain");
    expect(workIn(stack.plan())).toEqual({ "prod-w02": "membership" });
    expect(stack.plan().changes).toMatchObject([{ action: "update", risk: "low" }]);
    expectSettled(stack);
    expect(stack.node("prod-w02").record.generation).toBe(1);
  });

  it("goes on with the same file, and can be asked for again with the value that was withdrawn", () => {
    const stack = failed(REPLACE, "prod-w02 drain");
    expect(workIn(stack.plan(REPLACE))).toEqual({ "prod-w02": "leave replace" });
    expect(workIn(stack.up().plan(REPLACE))).toEqual({ "prod-w02": "leave replace" });
    expectSettled(stack, REPLACE);
  });
});

describe("a replacement that failed after the node had left", () => {
  it("is withdrawn if vCenter still has the VM, which must then be up to join again", () => {
    const plan = failed(REPLACE, "prod-w02 vm").plan();
    expect(workIn(plan)).toEqual({ "prod-w02": "membership" });
    expect(workOf(plan, "prod-w02").mayBeDown).toBe(false);
    expect(plan.changes[0].reason).toContain("that is taken back");
  });

  it("is finished if the VM is deleted, and its request is then spent", () => {
    const [stack, gone] = [failed(REPLACE, "prod-w02 vm"), { gone: ["prod-w02"] }];
    expect(workOf(stack.plan({}, gone), "prod-w02")).toMatchObject({ vm: "replace", checksAddress: true });
    expectSettled(stack, {}, gone);
    expect(stack.plan(REPLACE).changes).toEqual([]);
  });
});

describe("a roll that failed at its second node", () => {
  it("leaves the later nodes alone with the old file, and lists the rolled one as behind", () => {
    const plan = failed(ROLL, "prod-w02 drain").plan();
    expect(workIn(plan)).toEqual({ "prod-w02": "membership" });
    expect(plan.behind).toEqual([{ node: "prod-w01", keys: ["template"] }]);
  });

  it("goes on where it stopped with the same file", () => {
    const stack = failed(ROLL, "prod-w02 drain");
    expect(actions(stack.plan(ROLL))).toEqual(["replace prod-w02", "replace prod-w03"]);
    expectSettled(stack, ROLL);
  });
});

describe("a restore that failed", () => {
  it("before any master was deleted replaces and restarts nothing in the next run", () => {
    const stack = failed({}, "prod-m01 drain", { restore: true });
    expect(Object.values(workIn(stack.plan())).filter((work) => work !== "membership")).toEqual([]);
    expectSettled(stack);
    expect(stack.previous.roster.nodes.map(({ generation }) => generation)).toEqual(Array(6).fill(1));
  });

  it("after every master had a new VM is followed by all other nodes", () => {
    const stack = failed({}, "prod-m02 registration", { restore: true });
    expect(workIn(stack.plan())).toEqual({
      "prod-m02": "join",
      "prod-m03": "join",
      "prod-w01": "restored",
      "prod-w02": "restored",
      "prod-w03": "restored",
    });
    expectSettled(stack);
  });
});

describe("an upgrade", () => {
  const UPGRADE = { kubernetesVersion: "1.36.99" };

  it("that failed at the download leaves no trace with a file that names no version", () => {
    const stack = failed(UPGRADE, "prepare");
    const { cluster, nodes } = stack.previous.roster;
    expect([cluster, ...nodes].map((each) => each.kubernetesVersion)).toEqual(Array(7).fill("1.36.8"));
    expect(stack.plan()).toMatchObject({ changes: [], edits: [], warnings: [] });
    expect(stack.plan({ kubernetesVersion: "1.36.9" }).changes[0].reason).toContain("1.36.8 -> 1.36.9");
  });

  it("that failed on the first master is taken back there, and nowhere else", () => {
    const plan = failed(UPGRADE, "prod-m01 registration").plan();
    expect(workIn(plan)).toEqual({ "prod-m01": "drain version runtime controlPlane builtins membership" });
    expect(plan.roster.nodes[0].kubernetesVersion).toBe("1.36.8");
  });

  it("that a master has got through can't be taken back, and is finished", () => {
    const stack = failed(UPGRADE, "prod-m02 drain");
    expect(problemsOf(() => stack.plan({ kubernetesVersion: "1.36.8" }))).toMatchObject([
      { message: expect.stringContaining("downgrade from 1.36.99") },
    ]);
    expect(actions(stack.plan())).toEqual(
      ["m02", "m03", "w01", "w02", "w03"].map((name) => `restart prod-${name}`),
    );
  });
});

describe("an API server flag that broke the second master", () => {
  it("is undone on that master first, then on the one that took it, and is named in the review", () => {
    const stack = failed(FLAG, "prod-m02 registration");
    const plan = stack.plan();
    expect(Object.entries(workIn(plan))).toEqual([
      ["prod-m02", "drain controlPlane builtins membership"],
      ["prod-m01", "drain controlPlane builtins"],
    ]);
    const step = { urn: "", type: "command", name: "prod-m01-join", op: "update" } as const;
    const { changes } = reviewPlan(plan, [{ ...step, changed: ["stdin"], node: "prod-m01" }]);
    for (const { action, reason } of changes)
      expect([action, reason]).toEqual(["restart", expect.stringMatching(/^kubeadm.apiServer.extraArgs.v /)]);
    expectSettled(stack);
  });

  it("is still undone after the undo has failed at its checks", () => {
    const stack = failed(FLAG, "prod-m02 registration").up({}, { failsAt: "prepare" });
    expect(workIn(stack.plan())).toEqual({
      "prod-m02": "drain controlPlane builtins membership",
      "prod-m01": "drain controlPlane builtins",
    });
  });
});

describe("the old file after a failure", () => {
  it.each<[string, File, string, Record<string, string>]>([
    ["a check", { kubelet: { maxPods: 50 } }, "prepare", {}],
    ["a renewal's drain", { renew: 1 }, "prod-m01 drain", { "prod-m01": "membership" }],
    ["a new node's clone", { nodes: 7 }, "prod-w04 vm", {}],
    ["a new node's join", { nodes: 7 }, "prod-w04 registration", { "prod-w04": "leave delete" }],
    ["a removal", { nodes: 5 }, "members", { "prod-w03": "membership" }],
    [
      "a live edit",
      { env: { ntpServers: "ntp.test" } },
      "prod-m02 registration",
      { "prod-m01": "time", "prod-m02": "time" },
    ],
    [
      "a resize",
      { worker: { cpus: 8 } },
      "prod-w02 vm",
      { "prod-w01": "drain resize kubelet", "prod-w02": "drain kubelet membership" },
    ],
  ])("at %s mends only what had begun", (_, file, failsAt, work) => {
    const stack = failed(file, failsAt);
    expect(workIn(stack.plan())).toEqual(work);
    expectSettled(stack);
    expectSettled(failed(file, failsAt), file);
  });
});

describe("a node that a failed run left half made", () => {
  const GROWN = { nodes: 7 };

  it("is made again if first contact failed, at low risk", () => {
    const stack = failed(GROWN, "prod-w04 trust");
    expect(stack.plan(GROWN).changes).toMatchObject([{ node: "prod-w04", action: "replace", risk: "low" }]);
    expectSettled(stack, GROWN);
  });

  it("joins on the same VM if it was trusted", () => {
    expect(workIn(failed(GROWN, "prod-w04 registration").plan(GROWN))).toEqual({ "prod-w04": "join" });
  });

  it("is made again once what it was cloned with is mended, also after a second failure", () => {
    const typo = { ...GROWN, env: { template: "typo" } };
    const stack = failed(typo, "prod-w04 registration").up(typo, { failsAt: "prod-w04 registration" });
    expect(actions(stack.plan(GROWN))).toEqual(["replace prod-w04"]);
    expectSettled(stack, GROWN);
  });

  it("is not replaced a second time for the request that made it", () => {
    const stack = failed(REPLACE, "prod-w02 registration");
    for (const file of [REPLACE, {}]) expect(workIn(stack.plan(file))).toEqual({ "prod-w02": "join" });
  });

  it("is kept if it is the first master and was trusted, as it may be all there is of the cluster", () => {
    const stack = new Stack().up({}, { failsAt: "prod-m01 registration" });
    const work = workIn(stack.plan({ env: { template: "next" } }));
    expect([work["prod-m01"], work["prod-w01"]]).toEqual(["join", "replace"]);
  });
});
