/** Surge, rebalance, reboot and patch, each through a failure and its way out. */
import { describe, expect, it } from "vitest";
import { RECIPIENT } from "../support/specs.js";
import { failAt, MOMENTS } from "./faults.js";
import { edited, FILES } from "./files.js";
import { Operator } from "./operator.js";

const THREE = FILES["three masters"];
const SIX_TO_NONE = edited(THREE, { "cluster.groups.worker.count": 6, "env.pools.1.weight": 0 });
const REBALANCED = edited(SIX_TO_NONE, { "env.pools.1.weight": 1, "cluster.rebalance": 1 });
const SURGED = edited(THREE, {
  "cluster.roll.worker": 1,
  "cluster.worker.template": "next",
  "cluster.maxSurge": 1,
});
const actions = ({ survey }) => survey.plan.changes.map(({ action, node }) => `${action} ${node}`);
const doneTo = ({ site }: Operator, kind: string) =>
  site.effects.filter((each) => each.kind === kind).map(({ node }) => node);

describe("a roll with maxSurge", () => {
  it("never has fewer workers that take pods, and its spare goes in the second run", async () => {
    const operator = await Operator.of(THREE);
    expect(actions(await operator.up(SURGED))).toContain("create prod-w04");
    expect(actions(await operator.up(SURGED))).toEqual(["delete prod-w04"]);
    expect(operator.site.lowestCapacity).toBe(3);
    await operator.expectConverged(SURGED);
  });

  it("has one fewer with no spare", async () => {
    const operator = await Operator.of(THREE);
    await operator.up(edited(SURGED, { "cluster.maxSurge": 0 }));
    expect(operator.site.lowestCapacity).toBe(2);
  });

  it("goes on with the same spare after a failure", async () => {
    const operator = await Operator.of(THREE);
    await operator.up(SURGED, { fail: failAt("prod-w02", "movePodsOff") });
    expect(actions(await operator.up(SURGED))).toEqual(["replace prod-w02", "replace prod-w03"]);
  });

  it("is taken back with its spare, and leaves no node avoided", async () => {
    const operator = await Operator.of(THREE);
    await operator.up(SURGED, { fail: failAt("prod-w01", "awaitVolumesDetached") });
    expect(operator.site.nodes.get("prod-w03")?.isAvoided).toBe(true);
    await operator.up(THREE, { withdraws: true });
    expect(doneTo(operator, "delete")).toEqual(["prod-w04"]);
    await operator.expectConverged(THREE);
  });
});

describe("a rebalance", () => {
  it("never has fewer workers that take pods", async () => {
    const operator = await Operator.of(SIX_TO_NONE);
    await operator.up(REBALANCED);
    expect(operator.site.lowestCapacity).toBe(6);
    await operator.expectConverged(REBALANCED);
  });

  it("is taken back by the nodes that it has brought", async () => {
    const operator = await Operator.of(SIX_TO_NONE);
    await operator.up(REBALANCED, { fail: failAt("prod-w08", "uncordon") });
    const unasked = edited(REBALANCED, { "cluster.rebalance": undefined });
    await operator.up(unasked, { withdraws: true });
    expect(doneTo(operator, "delete").sort()).toEqual(["prod-w07", "prod-w08"]);
    await operator.expectConverged(unasked);
  });

  it("takes every master out of a pool in two runs", async () => {
    const operator = await Operator.of(SIX_TO_NONE);
    const emptied = edited(REBALANCED, { "env.pools.0.weight": 0 });
    const { survey } = await operator.up(emptied);
    expect(survey?.plan.secondRun).toMatchObject([{ node: "prod-m01", action: "delete", risk: "high" }]);
    expect(actions(await operator.up(emptied))).toEqual(["delete prod-m01"]);
    await operator.expectConverged(emptied);
    const { roster } = (await operator.preview(emptied)).plan;
    expect([...new Set(roster.nodes.map(({ pool }) => pool))]).toEqual(["esx1.example.com"]);
  });
});

describe("patch and reboot", () => {
  it("drain only the nodes whose updates need a reboot", async () => {
    const operator = await Operator.of(THREE);
    await operator.up(edited(THREE, { "cluster.patch.worker": 1 }));
    expect([doneTo(operator, "drain"), doneTo(operator, "reboot")]).toEqual(
      Array(2).fill(["prod-w01", "prod-w03"]),
    );
  });

  it("go on at a node that was down, also after a second failure", async () => {
    const operator = await Operator.of(THREE);
    const file = edited(THREE, { "cluster.patch.prod-w01": 1 });
    const vm = operator.site.vms.get("prod-w01");
    vm.isUp = false;
    expect((await operator.up(file)).failure).toBe("it does not answer");
    vm.isUp = true;
    const late = (phases) =>
      failAt("prod-w01", "installUpdates")(phases.filter(({ step }) => step !== "drain"));
    expect((await operator.up(file, { fail: late })).fault?.step).toBe("registration");
    await operator.up(file);
    await operator.expectConverged(file);
  });

  it("reboot no node twice when the run fails just after one", async () => {
    const operator = await Operator.of(THREE);
    const file = edited(THREE, { "cluster.reboot.worker": 1 });
    await operator.up(file, { fail: failAt("prod-w02", "awaitReady") });
    await operator.up(file);
    expect(doneTo(operator, "reboot")).toEqual(["prod-w01", "prod-w02", "prod-w03"]);
  });
});

describe.each([
  ["applyFirewall", "prod-w02", { "cluster.loadBalancer": { addresses: "10.20.0.200" } }],
  ["applyServing", "prod-w02", { "cluster.metrics": true }],
  ["applyBackups", "prod-m02", { "cluster.backups": { to: "/mnt/backups", recipients: [RECIPIENT] } }],
])("a failure of %s on %s", (phase, node, edit) => {
  const file = edited(THREE, edit);
  it.each(
    MOMENTS.flatMap((moment) => [
      [moment, "a retry", file] as const,
      [moment, "the old file", THREE] as const,
    ]),
  )("%s it is mended by %s", async (moment, _, next) => {
    const operator = await Operator.of(THREE);
    expect((await operator.up(file, { fail: failAt(node, phase, moment) })).failure).toBeDefined();
    await operator.up(next);
    await operator.expectConverged(next);
  });
});
