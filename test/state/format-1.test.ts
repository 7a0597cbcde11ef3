// The state is one that release 0.1.0 wrote. Each failure edits it as that release's next run would have.
import { readFileSync } from "node:fs";
import { describe, expect, it } from "vitest";
import { findGone } from "../../src/components/observe.js";
import { resolveSpec } from "../../src/config/index.js";
import { digestOf } from "../../src/model/digest.js";
import { restartsNode } from "../../src/model/work.js";
import { planRun } from "../../src/plan/index.js";
import { nodeInputsOf } from "../../src/state/attempt.js";
import { CLUSTER_TYPE, COMMAND_TYPE, LIFETIME_TYPE, MACHINE_TYPE, NODE_TYPE } from "../../src/state/names.js";
import { readPrevious } from "../../src/state/previous.js";
import { workOf } from "../plan/planning.js";
import { workIn } from "./stack.js";

const RELEASE = readFileSync(new URL("../releases/fixtures/0.1.0.json", import.meta.url), "utf8");
const MASTERS = ["dev-m01", "dev-m02", "dev-m03"];
const ALL = [...MASTERS, "dev-w01", "dev-w02"];

class OldStack {
  readonly #release = JSON.parse(RELEASE);
  resources = this.#release.state.deployment.resources;
  /** By node, the registration's input that the failed run meant to store. */
  readonly #inputs = new Map(
    ALL.map((name) => [name, JSON.parse(this.of(COMMAND_TYPE, `${name}-join`).stdin)]),
  );

  constructor() {
    // The export has these two encrypted.
    this.of(CLUSTER_TYPE, "cluster").spec = this.spec();
    for (const { name, settings } of this.#release.machines)
      this.of(MACHINE_TYPE, name).extraConfig = settings.extraConfig;
  }

  of(type: string, name: string) {
    return this.resources.find((each) => each.type === type && each.urn.endsWith(`::${name}`)).outputs;
  }

  spec(edit = {}, envEdit = {}) {
    const { env, cluster } = this.#release.settings;
    return resolveSpec({
      env: { ...env, vaultAddress: "https://vault.lab.test", ...envEdit },
      cluster: { ...cluster, ...edit },
    });
  }

  get previous() {
    return readPrevious(this.resources);
  }

  plan(edit = {}, facts = {}, envEdit = {}) {
    return planRun(this.spec(edit, envEdit), this.previous, facts);
  }

  /** A run that fails has stored all that it meant to do. */
  begin(cluster: object, names: string[], record: object, input: object = {}): this {
    const outputs = this.of(CLUSTER_TYPE, "cluster");
    outputs.runs += 1;
    Object.assign(outputs.record, cluster);
    delete this.of(LIFETIME_TYPE, "lifetime").finished;
    for (const name of names) {
      const node = this.of(NODE_TYPE, name);
      Object.assign(node.record, record);
      node.intent = digestOf(Object.assign(this.#inputs.get(name), input));
    }
    return this;
  }

  cloned(...names: string[]): this {
    for (const name of names) {
      const { serial, generation } = this.of(NODE_TYPE, name).record;
      Object.assign(this.of(MACHINE_TYPE, name), {
        id: `new ${name}`,
        replaceTrigger: `${serial}.${generation}`,
      });
    }
    return this;
  }

  trusted(...names: string[]): this {
    for (const name of names)
      this.of(COMMAND_TYPE, `${name}-trust`).stdout = JSON.stringify({
        machine: this.of(MACHINE_TYPE, name).id,
      });
    return this;
  }

  registered(...names: string[]): this {
    for (const name of names) {
      const outputs = {
        stdin: JSON.stringify(this.#inputs.get(name)),
        triggers: [this.of(MACHINE_TYPE, name).id],
      };
      Object.assign(this.of(COMMAND_TYPE, `${name}-join`), outputs);
    }
    return this;
  }

  /** As if the run that failed had been the one to add dev-w02, and had not made these of its resources. */
  without(...suffixes: string[]): this {
    const isMissing = ({ type, urn }) =>
      type !== NODE_TYPE && suffixes.some((end) => urn.endsWith(`::dev-w02${end}`));
    this.resources = this.resources.filter((each) => !isMissing(each));
    return this.begin({}, [], {});
  }
}

const requests = (more: object) => ({ requests: { renew: "1", replace: {}, roll: {}, ...more } });
const REPLACE = { replace: { "dev-w01": 1 } };
const replacing = () =>
  new OldStack().begin(requests({ replace: { "dev-w01": "1" } }), ["dev-w01"], { generation: 2 });
const UPGRADE = { kubernetesVersion: "1.34.99" };
const upgrading = () => new OldStack().begin(UPGRADE, ALL, UPGRADE, UPGRADE);
const restoring = () =>
  new OldStack().begin({}, ALL, { epoch: 1 }, { epoch: 1 }).begin({}, MASTERS, { generation: 2 });
const renewing = () => new OldStack().begin(requests({ renew: "2" }), ALL, {}, { renew: "2" });
const KUBELET = { kubelet: "sha256:000000000000" };

it("a stack whose last run finished has no work, and its commands keep their inputs to the letter", () => {
  const stack = new OldStack();
  const run = { spec: stack.spec(), previous: stack.previous, plan: stack.plan() };
  expect(run.plan).toMatchObject({
    changes: [],
    behind: [
      ...Array(3).fill({ keys: ["runtime", "kubelet", "endpoint"], until: "restart" }),
      ...Array(2).fill({ keys: ["runtime", "kubelet"], until: "restart" }),
    ],
    warnings: [],
  });
  for (const record of run.plan.roster.nodes) {
    const { inputs } = run.previous.nodes.get(record.name);
    expect(nodeInputsOf(run, record, workOf(run.plan, record.name))).toEqual(inputs);
  }
});

it("a stack of that release is told that its NetworkPolicies begin to act, unless it opts out", () => {
  const stack = new OldStack();
  delete stack.of(CLUSTER_TYPE, "cluster").spec.networkPolicy;
  expect(stack.plan().edits).toMatchObject([{ key: "networkPolicy", risk: "high" }]);
  expect(stack.plan({ networkPolicy: false }).edits).toEqual([]);
});

describe("a new drover drains, restarts and replaces nothing after a run that failed at", () => {
  it.each<[string, () => OldStack, object[]]>([
    ["the drain of a replacement", replacing, [{}, REPLACE]],
    [
      "the drain of a roll",
      () =>
        new OldStack().begin(requests({ roll: { worker: "1" } }), ["dev-w01", "dev-w02"], { generation: 2 }),
      [{}, { roll: { worker: 1 } }],
    ],
    ["the drain of a resize", () => new OldStack().begin({}, MASTERS, { cpus: 4 }, { cpus: 4 }), [{}]],
    [
      "the drain for a setting",
      () => new OldStack().begin({}, ALL, { settings: KUBELET }, { restart: KUBELET }),
      [{}],
    ],
    ["the drain of a renewal", renewing, [{}, { renew: 2 }]],
    ["the trust of a replacement", () => replacing().cloned("dev-w01"), [{}, REPLACE]],
    ["the join of a replacement", () => replacing().cloned("dev-w01").trusted("dev-w01"), [{}, REPLACE]],
    ["the trust of a new node", () => new OldStack().without("-trust", "-join"), [{}]],
    ["the join of a new node", () => new OldStack().without("-join"), [{}]],
    ["the download of an upgrade", upgrading, [{}]],
    ["the start of a restore", restoring, [{}]],
  ])("%s", (_, failed, files) => {
    for (const file of files) {
      const { work, changes } = failed().plan(file);
      const disturbed = work.filter(
        (each) => each.before || each.vm !== "keep" || restartsNode(each) || each.parts.includes("restored"),
      );
      expect(disturbed).toEqual([]);
      expect(changes.filter(({ action }) => action !== "update" && action !== "create")).toEqual([]);
    }
  });
});

describe("what a failed run had left to do", () => {
  it("is withdrawn with a warning if it was a request, and a new value asks again", () => {
    expect(replacing().plan(REPLACE).warnings).toEqual([expect.stringContaining("was to replace dev-w01")]);
    expect(workIn(replacing().plan(REPLACE))["dev-w01"]).toBe("labels taints membership");
    expect(workIn(replacing().plan({ replace: { "dev-w01": 2 } }))["dev-w01"]).toBe("leave replace");
    const renewed = renewing().registered("dev-m01");
    expect(renewed.plan({ renew: 2 }).warnings.toSorted()).toEqual(
      ALL.slice(1).map((name) => expect.stringContaining(`was to renew ${name}`)),
    );
    expect(workOf(renewed.plan({ renew: 3 }), "dev-m02").parts).toContain("certificates");
  });

  it("goes on if the file still has the edit, on the nodes that lack it", () => {
    const { changes } = upgrading().registered("dev-m01", "dev-m02").plan(UPGRADE);
    expect(changes.flatMap(({ node, action }) => (action === "restart" ? node : []))).toEqual(ALL.slice(2));
  });

  it("does not count as the cluster's version before a master runs it", () => {
    expect(upgrading().previous.roster.cluster.kubernetesVersion).toBe("1.34.3");
    expect(upgrading().registered("dev-m01").previous.roster.cluster.kubernetesVersion).toBe("1.34.99");
  });

  it("is finished, and announced, if the clone failed after the old VM was deleted", async () => {
    const stack = replacing();
    const site = { hasMachine: async (id) => id !== stack.of(MACHINE_TYPE, "dev-w01").id };
    const gone = await findGone(stack.plan(), stack.previous, site);
    expect(gone).toEqual(["dev-w01"]);
    expect(workOf(stack.plan({}, { gone }), "dev-w01")).toMatchObject({
      vm: "replace",
      checksAddress: true,
      retires: false,
    });
  });

  it("has the file systems grow on the one node whose disk has", () => {
    const stack = new OldStack().begin({}, ["dev-w01", "dev-w02"], { diskGiB: 40 }, { diskGiB: 40 });
    stack.of(MACHINE_TYPE, "dev-w01").disks[0].size = 40;
    const { nodes } = stack.previous;
    expect(["dev-w01", "dev-w02"].map((name) => nodes.get(name).begun.parts.includes("disk"))).toEqual([
      true,
      false,
    ]);
  });

  it("has the old file write a live setting back where it may have been applied", () => {
    const [stack, live] = [new OldStack(), { ntpServers: "other.lab.test" }];
    const settings = { ...stack.of(CLUSTER_TYPE, "cluster").record.settings, ...live };
    const { work } = stack.begin({ settings }, ALL, {}, { live }).registered("dev-m01").plan();
    expect(work.filter(({ parts }) => parts.includes("time"))).toHaveLength(5);
  });

  it("is a plain clone if a new node got no VM", () => {
    expect(workIn(new OldStack().without("", "-trust", "-join").plan())["dev-w02"]).toBe("clone");
  });

  it("makes a half-made node again once its template is mended", () => {
    const work = workIn(new OldStack().without("-join").plan({}, {}, { template: "mended" }));
    expect([work["dev-w01"], work["dev-w02"]]).toEqual(["labels", "leave replace"]);
  });

  it("has the workers follow a restore that has replaced every master", () => {
    const stack = restoring()
      .cloned(...MASTERS)
      .trusted(...MASTERS)
      .registered(...MASTERS, "dev-w01");
    const { work } = stack.plan();
    expect(work.flatMap(({ node, parts }) => (parts.includes("restored") ? node : []))).toEqual(["dev-w02"]);
  });

  it("says of a restore that had not begun to run it again", () => {
    expect(restoring().plan().warnings).toEqual(
      MASTERS.map(() => expect.stringContaining("`drover restore`")),
    );
  });
});
