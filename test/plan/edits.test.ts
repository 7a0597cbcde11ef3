import { describe, expect, it } from "vitest";
import { renderMarkdown } from "../../src/operations/review/markdown.js";
import { reviewPlan } from "../../src/operations/review/review.js";
import { apply, type Keys, stackOf } from "../config/stacks.js";
import { problemsOf } from "../support/problems.js";
import { SITE } from "../support/specs.js";

const manifest = (text: string) => ({
  "addons/note.yaml": `{apiVersion: v1, kind: ConfigMap, metadata: {name: note}, data: {text: ${text}}}`,
});
const NOTE = { addons: [{ name: "note", manifests: "addons/note.yaml" }] };
const [RACK, HOST] = SITE.pools;

describe("an edited setting that touches no node", () => {
  it.each<[string, string, Keys, Keys?]>([
    ["hooks.afterUp is set", "low", { hooks: { afterUp: "curl example.com" } }],
    ["drain.force false -> true", "medium", { drain: { force: true } }],
    ["drain.timeout 600s -> 60s", "low", { drain: { timeout: "1m" } }],
    ["groups.worker.localVolumes is set to discard", "high", { worker: { localVolumes: "discard" } }],
    ["groups.worker.repair.after is set to 60s", "low", { worker: { repair: { after: "1m" } } }],
    ["groups.worker.min is set to 0", "low", { worker: { min: 0 } }],
    [
      "groups.spare is added",
      "low",
      { groups: { worker: { count: 3 }, spare: { count: 0, networkOffset: 90 } } },
    ],
    ["remove is set to prod-w09", "low", { remove: "prod-w09" }],
    ["antiAffinity true -> false", "low", { antiAffinity: false }],
    ["placement weighted -> roundRobin", "low", { placement: "roundRobin" }],
    ["maxUnavailable 1 -> 3", "low", { maxUnavailable: 3 }],
    ["addons.db is set", "low", { addons: { name: "db", chart: "oci://example.com/db", version: "1.0.0" } }],
    ["env.template ubuntu-2404 -> next", "low", {}, { template: "next" }],
    [
      "env.binariesUrl https://dl.k8s.io -> https://mirror.example.com",
      "low",
      {},
      { binariesUrl: "https://mirror.example.com" },
    ],
    [
      "env.vault.address https://vault.example.com:8200 -> https://other.example.com",
      "low",
      {},
      { vaultAddress: "https://other.example.com" },
    ],
    ["env.ssh.jumpHost is set to gate", "low", {}, { ssh: { jumpHost: "gate" } }],
    ["env.pools.Rack A.weight 2 -> 5", "low", {}, { pools: [{ ...RACK, weight: 5 }, HOST] }],
    ["the order of env.pools changes", "low", {}, { pools: [HOST, RACK] }],
  ])("is listed once, with and without Pulumi: %s", (reason, risk, cluster, env) => {
    const living = apply(stackOf().spec());
    const stack = stackOf(cluster, env);
    const next = apply(stack.spec(), living);
    for (const plan of [stack.plan(living.roster), next]) {
      expect(plan).toMatchObject({ changes: [], edits: [{ reason, risk }] });
      expect(renderMarkdown(reviewPlan(plan))).toContain(`${risk} risk`);
    }
    expect(stack.plan(next.roster).edits).toEqual([]);
  });

  it("is listed beside a change to nodes, whose own cause is not listed twice", () => {
    const edited = stackOf({ worker: { cpus: 8, labels: { a: "b" } }, nodes: 7, protect: true });
    expect(edited.plan(stackOf().plan().roster).edits).toMatchObject([{ key: "protect" }]);
  });

  it("can't be seen against a roster of release 0.1.0, and the plan says so", () => {
    const { roster } = stackOf().plan();
    const old = { ...roster, cluster: { ...roster.cluster, config: undefined } };
    expect(stackOf().plan(old)).toMatchObject({ edits: [], warnings: [expect.stringContaining("0.1.0")] });
  });
});

describe("an add-on's files", () => {
  it("must exist", () => {
    expect(problemsOf(() => stackOf(NOTE).plan())).toMatchObject([
      { key: "cluster.addons.0.manifests", message: "there is no addons/note.yaml" },
    ]);
  });

  it("are an edit when they change, and taking the add-on out is of high risk", () => {
    const { roster } = stackOf(NOTE, {}, manifest("one")).plan();
    expect(stackOf(NOTE, {}, manifest("one")).plan(roster).edits).toEqual([]);
    expect(stackOf(NOTE, {}, manifest("two")).plan(roster).edits).toMatchObject([
      { reason: "the files of addons.note change" },
    ]);
    expect(stackOf().plan(roster).edits).toMatchObject([{ reason: "addons.note is removed", risk: "high" }]);
  });
});
