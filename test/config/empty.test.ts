import { describe, expect, it } from "vitest";
import { refuseEmptyKeys } from "../../src/config/empty.js";
import { loadStackFile } from "../../src/config/index.js";
import { actions } from "../plan/planning.js";
import { problemsOf } from "../support/problems.js";
import { specWith } from "../support/specs.js";
import { apply, type Keys, stackOf } from "./stacks.js";

describe("a key with no value", () => {
  it.each(["nodes", "groups", "masters"])("is never read as a count: %s", (key) => {
    const stack = stackOf({ [key]: null });
    const refusal = [
      { key: `cluster.${key}`, line: expect.any(Number), message: expect.stringContaining("empty") },
    ];
    expect(problemsOf(() => stack.plan())).toMatchObject(refusal);
    expect(problemsOf(() => stack.spec())).toMatchObject(refusal);
  });

  it("does no harm as nodes beside groups", () => {
    expect(stackOf({ nodes: null, groups: { worker: { count: 1 } } }).plan().roster.nodes).toHaveLength(4);
  });

  it.each<[string, unknown]>([
    ["worker.cpus", 8],
    ["master.memory", "16Gi"],
    ["worker", { cpus: 8 }],
    ["worker.taints", "db:NoSchedule"],
    ["kubelet", { maxPods: 200 }],
    ["certSANs", "api.example.com"],
    ["worker", { taints: "db:NoSchedule" }],
    ["kubeProxy", { mode: "ipvs" }],
    ["protect", true],
    ["podNetwork", "none"],
    ["hooks.beforeDestroy", "false"],
    ["addons", { name: "db", chart: "oci://example.com/db", version: "1.0.0" }],
    ["cloudProvider", { server: "vc.example.com", user: "k8s@vsphere.local", password: "pw" }],
  ])("is refused where a living cluster has had one: %s", (key, value) => {
    const withValue = (given: unknown) =>
      stackOf(key.split(".").reduceRight((inner, step) => ({ [step]: inner }), given) as Keys);
    const [living, emptied] = [apply(withValue(value).spec()), withValue(null)];
    const spec = emptied.spec();
    const refusal = [{ key: `cluster.${key}`, message: expect.stringContaining("is empty") }];
    expect(problemsOf(() => emptied.plan(living.roster))).toMatchObject(refusal);
    expect(problemsOf(() => refuseEmptyKeys(spec, living.roster, apply(spec, living)))).toMatchObject(
      refusal,
    );
    // Taking the line out asks for the default, and so does a key that has always been empty.
    expect(() => stackOf().plan(living.roster)).not.toThrow();
    expect(emptied.plan(stackOf().plan().roster).changes).toEqual([]);
  });

  it("is refused where it would end autoscaling and delete the nodes that came of it", () => {
    const scaled = (autoscale: unknown) => stackOf({ worker: { min: 1, max: 9, autoscale } });
    const { roster } = stackOf({ nodes: 8, worker: { min: 1, max: 9, autoscale: {} } }).plan();
    roster.cluster.scaling = { worker: { count: 5, configured: 3, dropped: [] } };
    expect(scaled({}).plan(roster).changes).toEqual([]);
    expect(problemsOf(() => scaled(null).plan(roster))).toMatchObject([
      { key: "cluster.worker.autoscale", message: expect.stringContaining("delete prod-w") },
    ]);
  });

  it("stands in the way of no edit to other keys or other nodes", () => {
    const edited = stackOf({ master: { cpus: null }, oidc: null, worker: { cpus: 8, memory: null } });
    expect(actions(edited.plan(stackOf().plan().roster))).toHaveLength(3);
  });

  it("is refused where a chart would lose its values", () => {
    const chart = (values: unknown) =>
      stackOf({ addons: [{ name: "db", chart: "oci://example.com/db", version: "1.0.0", values }] });
    expect(problemsOf(() => chart(null).plan(chart({ replicas: 3 }).plan().roster))).toMatchObject([
      { key: "cluster.addons.0.values" },
    ]);
  });

  it("stands in the way of no edit to the site, and lets the last label go", () => {
    const { roster } = stackOf({ master: { labels: { a: "b" } } }).plan();
    const edited = stackOf({ worker: null, master: { labels: null } }, { proxy: { http: "http://proxy" } });
    expect(edited.plan(roster).changes).toHaveLength(6);
  });

  it("is left out of free-form fields, where empty text and an empty map stay", () => {
    const empty = stackOf({
      cloudInit: { users: null, write_files: null },
      kubeadm: { apiServer: { extraVolumes: null } },
    });
    expect(loadStackFile(empty.file)).toEqual(specWith());
    expect(empty.spec()).toEqual(specWith());
    const kubelet = { resolvConf: "", evictionHard: {} };
    expect(stackOf({ kubelet }).spec().groups[0]?.kubelet).toEqual(kubelet);
  });
});

describe("a stack file that imports an ESC environment", () => {
  const importing = (cluster: Keys) => stackOf(cluster, {}, {}, { environment: ["platform/clusters"] });
  const unseen = expect.stringContaining("can't see the values of the ESC environment platform/clusters");

  it.each<Keys>([
    { nodes: undefined },
    { masters: undefined },
    { groups: { big: { count: 1, networkOffset: 90 } } },
  ])("announces no deletion for a count that it does not give: %j", (cluster) => {
    const { roster } = stackOf().plan();
    expect(problemsOf(() => importing(cluster).plan(roster))).toMatchObject([{ line: 1, message: unseen }]);
  });

  it("is planned by the counts that it gives, with a warning", () => {
    const plan = importing({ nodes: 5 }).plan(stackOf().plan().roster);
    expect(actions(plan)).toEqual(["delete prod-w03"]);
    expect(plan.warnings).toEqual([unseen]);
  });

  it("is not just told that a key is missing", () => {
    expect(problemsOf(() => importing({ name: undefined }).plan())[0]?.message).toEqual(unseen);
  });
});
