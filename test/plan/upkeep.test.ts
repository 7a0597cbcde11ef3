import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { parse, stringify } from "yaml";
import { requestChore, requestRebalance } from "../../src/config/edit.js";
import { parseRoster } from "../../src/config/index.js";
import { historyOf } from "../../src/model/history.js";
import { reportOf } from "../../src/operations/review/report.js";
import { reviewPlan } from "../../src/operations/review/review.js";
import { lastRunOf } from "../../src/operations/watch/observe.js";
import { rosterWith, specWith } from "../support/specs.js";
import { actions, layout, plan, pools, workOf } from "./planning.js";

const living = rosterWith();
const workers = (count: number, more = {}) => ({ nodes: undefined, groups: { worker: { count, ...more } } });
const stored = ({ roster }) => parseRoster(JSON.parse(JSON.stringify(roster)));

describe("reboot and patch", () => {
  it("drain the named groups and nodes in turn, once for each value", () => {
    const keys = { reboot: { worker: 1 }, patch: { "prod-m02": 1 } };
    const first = plan(living, keys);
    expect(actions(first)).toEqual(["m02", "w01", "w02", "w03"].map((name) => `restart prod-${name}`));
    expect(workOf(first, "prod-m02")).toMatchObject({ before: "drain", parts: ["patch"], vm: "keep" });
    expect(plan(stored(first), keys)).toMatchObject({ changes: [], roster: first.roster });
    expect(plan(stored(first)).changes).toEqual([]);
    expect(actions(plan(stored(first), { reboot: { "prod-w02": 1, worker: 1 } }))).toEqual([
      "restart prod-w02",
    ]);
  });

  it("say so of a name that is neither a group nor a node", () => {
    expect(plan(living, { patch: { wroker: 1 } })).toMatchObject({
      changes: [],
      warnings: [expect.stringContaining("patch names wroker, which is not a group or node")],
    });
  });

  it("are refused where drover can't drain", () => {
    const keys = { bootstrap: "none", endpoint: undefined };
    expect(() => plan(plan(undefined, keys).roster, { ...keys, reboot: { worker: 1 } })).toThrow(
      "needs a drain",
    );
  });

  it("get a value from their verbs that no node has carried out", () => {
    const text = stringify({ config: { "drover:cluster": { name: "prod", masters: 3, nodes: 6 } } });
    const stack = { file: "Pulumi.prod.yaml", text };
    const keysOf = (edited: string) => parse(edited).config["drover:cluster"];
    const nodes = living.nodes.map((node) => ({ ...node, chores: { "patch.worker": "4" } }));
    expect(keysOf(requestChore(stack, "patch", [], { ...living, nodes })).patch).toEqual({
      master: 1,
      worker: 5,
    });
    const named = keysOf(requestChore(stack, "reboot", ["masters", living.nodes[3].address], living));
    expect(named.reboot).toEqual({ master: 1, "prod-w01": 1 });
    expect(() => requestChore(stack, "reboot", ["wroker"], living)).toThrow("The groups are master, worker.");
    expect(keysOf(requestRebalance(stack, living)).rebalance).toBe(1);
  });
});

describe("maxSurge", () => {
  const keys = { maxSurge: 2, replace: { "prod-w01": 1 } };
  const first = plan(living, keys);

  it("adds no more spares than nodes are replaced, ahead of them, and reviews the second run", () => {
    expect(actions(first)).toEqual(["replace prod-w01", "create prod-w04"]);
    expect(workOf(first, "prod-w04").wave).toBeLessThan(workOf(first, "prod-w01").wave);
    expect(first.warnings).toContainEqual(
      expect.stringContaining("A second run is due, to take out prod-w04"),
    );
    expect(reportOf(reviewPlan(first)).summary).toMatch(/create 1 node, .*then delete 1 node$/);
    const second = plan(stored(first), keys);
    expect([actions(second), second.secondRun]).toEqual([["delete prod-w04"], undefined]);
    expect(plan(stored(second), keys)).toMatchObject({ changes: [], roster: second.roster });
  });

  it("leaves watch at work until the second run", () => {
    const state = { previous: historyOf(first.roster), pending: [] };
    expect(lastRunOf(state, { spec: specWith(keys), roster: first.roster }).unfinished).toBeUndefined();
  });

  it("keeps a spare for good when the count is raised", () => {
    const grown = plan(stored(first), { ...keys, nodes: 7 });
    expect([grown.changes, grown.roster.cluster.spares]).toEqual([[], undefined]);
  });

  it("adds none for a master, a restart, a VM that is gone or a repair by watch", () => {
    const watchRequest = {
      runs: 1,
      at: "2027-01-01T00:00:00Z",
      groups: {},
      replace: ["prod-w01"],
      renew: false,
    };
    const plans = [
      plan(living, { maxSurge: 1, replace: { "prod-m01": 1 }, reboot: { worker: 1 } }),
      plan(living, keys, {}, { gone: ["prod-w01"] }),
      plan(living, { maxSurge: 1 }, {}, { watchRequest }),
    ];
    expect(plans.map(({ roster }) => roster.nodes.length)).toEqual([6, 6, 6]);
  });

  it("is refused, by name, when no address is free", () => {
    const tight = workers(3, { addresses: "10.20.0.41-43" });
    expect(() => plan(plan(undefined, tight).roster, { ...tight, ...keys })).toThrow(/as a spare.*maxSurge/s);
  });
});

describe("rebalance", () => {
  it("takes 6:0 to 4:2 in two moves, once, and leaves the masters", () => {
    const before = plan(undefined, workers(6), pools(1, 0)).roster;
    const first = plan(before, { ...workers(6), rebalance: 1 }, pools(2, 1));
    expect(actions(first)).toEqual([
      "create prod-w07",
      "create prod-w08",
      "delete prod-w05",
      "delete prod-w06",
    ]);
    expect(layout(first, "worker")).toBe("AAAABB");
    expect(plan(stored(first), { ...workers(6), rebalance: 1 }, pools(2, 1)).roster).toEqual(first.roster);
    expect(plan(stored(first), { ...workers(6), rebalance: 1 }, pools(1, 5)).changes).toEqual([]);
  });

  it("makes the fewest moves that bring each pool within one node of its share", () => {
    const weights = fc
      .array(fc.integer({ min: 0, max: 5 }), { minLength: 3, maxLength: 3 })
      .filter((all) => all.some(Boolean));
    fc.assert(
      fc.property(weights, weights, fc.integer({ min: 1, max: 12 }), (old, today, count) => {
        const before = plan(undefined, workers(count), pools(...old));
        const after = plan(before.roster, { ...workers(count), rebalance: 1 }, pools(...today));
        const countsOf = (each) => [..."ABC"].map((pool) => layout(each, "worker").split(pool).length - 1);
        const total = today[0] + today[1] + today[2];
        const fits = (counts) => counts.every((n, at) => Math.abs(n * total - count * today[at]) < total);
        const movesTo = (counts) =>
          counts.reduce((sum, n, at) => sum + Math.max(n - countsOf(before)[at], 0), 0);
        const upTo = (last: number) => [...Array(last + 1).keys()];
        const spreads = upTo(count).flatMap((a) => upTo(count - a).map((b) => [a, b, count - a - b]));
        expect(fits(countsOf(after))).toBe(true);
        const moves = after.leaving.filter(({ role }) => role === "worker").length;
        expect(moves).toBe(Math.min(...spreads.filter(fits).map(movesTo)));
      }),
      { seed: 1, numRuns: 150 },
    );
  });

  it("moves nothing where drover can't move the data, and names overrides that go", () => {
    const bare = { bootstrap: "none", endpoint: undefined };
    const vms = plan(undefined, bare, pools(1, 0)).roster;
    for (const weights of [pools(0, 1), pools(1, 1)])
      expect(() => plan(vms, { ...bare, rebalance: 1 }, weights)).toThrow(
        "neither their pods nor etcd's data",
      );
    const keys = { overrides: { "prod-w03": { labels: { gpu: "yes" } } } };
    const { warnings } = plan(
      plan(undefined, keys, pools(1, 0)).roster,
      { ...keys, rebalance: 1 },
      pools(1, 1),
    );
    expect(warnings).toContain("The rebalance takes prod-w03, and no new node gets its overrides.");
  });

  it("refuses to move a master that is the cluster's address, or a group with nowhere to go", () => {
    const single = { masters: 1, endpoint: undefined };
    const before = plan(undefined, single, pools(1, 0)).roster;
    expect(() => plan(before, { ...single, rebalance: 1 }, pools(0, 1))).toThrow("would move the master");
    const pinned = workers(2, { pools: ["A"] });
    const spread = plan(undefined, pinned, pools(1, 1)).roster;
    expect(() => plan(spread, { ...pinned, rebalance: 1 }, pools(0, 1))).toThrow("no pool takes new nodes");
  });
});
