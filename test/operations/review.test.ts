import { describe, expect, it } from "vitest";
import { RUN_STEP } from "../../src/model/steps.js";
import { Transcript } from "../../src/operations/engine/transcript.js";
import { reviewPlan } from "../../src/operations/review/review.js";
import { stepsToUndo } from "../../src/operations/review/steps.js";
import { planCluster } from "../../src/plan/index.js";
import { rosterWith, specWith } from "../support/specs.js";

const VM = "vsphere:index/virtualMachine:VirtualMachine";
const CLUSTER = "urn:pulumi:prod::drover::drover:index:Cluster";

function event(op: string, type: string, name: string, { node = "", diffs = [] as string[] } = {}) {
  const parent = node && `${CLUSTER}$drover:index:Node::${node}`;
  const urn = node
    ? `${CLUSTER}$drover:index:Node$${type}::${name}`
    : `urn:pulumi:prod::drover::${type}::${name}`;
  return { resourcePreEvent: { metadata: { op, urn, type, diffs, old: { parent }, new: { parent } } } };
}

function shown(events, cluster = {}) {
  const transcript = new Transcript();
  for (const each of events) transcript.record(each);
  const { changes, resources, risk } = reviewPlan(
    planCluster(specWith(cluster), rosterWith()),
    transcript.steps,
  );
  return [
    risk,
    ...changes.map((c) => `${c.node} ${c.action} ${c.risk}`),
    ...resources.map((r) => `${r.name} ${r.op} ${r.risk}`),
  ];
}

describe("the engine has the last word", () => {
  it("shows a reboot that the plan does not know of", () => {
    expect(shown([event("update", VM, "prod-w01", { node: "prod-w01", diffs: ["memory"] })])).toEqual([
      "medium",
      "prod-w01 restart medium",
    ]);
  });

  it("rates any step on a master high", () => {
    expect(shown([event("update", VM, "prod-m02", { node: "prod-m02", diffs: ["tags"] })])).toEqual([
      "high",
      "prod-m02 update high",
    ]);
  });

  it("raises a planned update to the replacement that the engine makes", () => {
    const steps = ["delete-replaced", "replace", "create-replacement"].map((op) =>
      event(op, VM, "prod-w02", { node: "prod-w02" }),
    );
    expect(shown(steps, { overrides: { "prod-w02": { labels: { a: "b" } } } })).toEqual([
      "medium",
      "prod-w02 replace medium",
    ]);
  });

  it("takes the deletion of another program's resource for data loss", () => {
    expect(shown([event("create", "x:y:Z", "new"), event("delete", "x:y:Z", "old")])).toEqual([
      "high",
      "old delete high",
      "new create low",
    ]);
  });

  it("finds nothing in steps that change nothing", () => {
    expect(shown([event("same", VM, "prod-w01", { node: "prod-w01" })])).toEqual(["none"]);
  });
});

describe("what neither plan nor engine shows", () => {
  const plan = planCluster(specWith(), rosterWith());
  const riskOfEdit = (before, after) =>
    reviewPlan(planCluster(specWith(after), plan.roster, { applied: specWith(before) })).risk;

  it("rates the end of protection high, and lists an edit to hooks", () => {
    expect(riskOfEdit({ protect: true }, {})).toBe("high");
    expect(riskOfEdit({}, { protect: true })).toBe("low");
    expect(riskOfEdit({}, { hooks: { afterUp: "true" } })).toBe("low");
    expect(riskOfEdit({ protect: true }, { protect: true })).toBe("none");
  });

  it("takes a VM whose size has drifted for a restart", () => {
    const drift = (changed) => [
      { urn: "", type: VM, name: "prod-w01", node: "prod-w01", gone: false, changed },
    ];
    expect(reviewPlan(plan, stepsToUndo(drift(["memory"]))).changes).toMatchObject([
      { action: "restart", risk: "medium" },
    ]);
    expect(stepsToUndo(drift(["datastoreId"]))).toEqual([]);
  });
});

describe("a run's diagnostics", () => {
  it("become progress, and a failure keeps its cause without the progress lines", () => {
    const seen = [];
    const transcript = new Transcript((progress) => seen.push(progress));
    const urn = `${CLUSTER}$drover:index:Node$command:local:Command::prod-w01-join`;
    for (const [severity, message] of [
      ["info", "<{%reset%}>[prod-w01] warning: no CNI config<{%reset%}>\n"],
      [
        "error",
        `exit status 1: running ${JSON.stringify(RUN_STEP)}:\n[prod-w01] joining\nkubeadm join failed`,
      ],
      ["error", "update failed"],
    ]) {
      transcript.record({ diagnosticEvent: { urn, severity, message } } as never);
    }
    expect(seen).toEqual([{ type: "node", node: "prod-w01", phase: "warning", detail: "no CNI config" }]);
    expect(transcript.failures).toEqual([{ resource: "prod-w01-join", message: "kubeadm join failed" }]);
  });

  it("tell of a node's failed drain with its cause, also where the members command drains it", () => {
    const seen = [];
    const transcript = new Transcript((progress) => seen.push(progress));
    const parent = `${CLUSTER}$drover:index:Node::prod-w01`;
    const [type, urn] = [
      "command:local:Command",
      `${CLUSTER}$drover:index:Node$command:local:Command::prod-w01-drain`,
    ];
    const events = [
      { resourcePreEvent: { metadata: { op: "update", urn, type, new: { parent } } } },
      { diagnosticEvent: { urn, severity: "error", message: "a budget holds web-1" } },
      {
        diagnosticEvent: {
          urn: `${CLUSTER}$${type}::members`,
          severity: "info",
          message: "[prod-w02] failed: so does web-2",
        },
      },
    ];
    for (const event of events) transcript.record(event as never);
    expect(seen).toEqual([
      { type: "node", node: "prod-w01", phase: "failed", detail: "a budget holds web-1" },
      { type: "node", node: "prod-w02", phase: "failed", detail: "so does web-2" },
    ]);
  });
});
