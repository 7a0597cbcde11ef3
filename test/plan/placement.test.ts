import { describe, expect, it } from "vitest";
import { spreadOf } from "../../src/plan/index.js";
import { problemsOf } from "../support/problems.js";
import { actions, layout, plan, pools } from "./planning.js";

describe("workers", () => {
  it.each([
    [[2, 1], "ABAABA"],
    [[1, 2], "BABBAB"],
    [[1, 1, 1], "ABCABC"],
    [[5, 1, 1], "AABACA"],
    [[1, 0, 1], "ACACAC"],
  ])("weights %j give %s", (weights, expected) => {
    expect(layout(plan(undefined, { nodes: 9 }, pools(...weights)), "worker")).toBe(expected);
  });

  it("cycle over pools by falling weight under roundRobin", () => {
    const result = plan(undefined, { nodes: 9, placement: "roundRobin" }, pools(1, 5, 0, 1));
    expect(layout(result, "worker")).toBe("BADBAD");
  });

  it("are dealt out for each group on its own, over that group's pools", () => {
    const groups = { worker: { count: 2 }, big: { count: 3, networkOffset: 60, pools: ["C", "B"] } };
    const result = plan(undefined, { groups }, pools(3, 1, 1));
    expect([layout(result, "worker"), layout(result, "big")]).toEqual(["AB", "BCB"]);
  });

  it("stay where they are under new weights, and new ones go where the shortfall is largest", () => {
    const { roster } = plan(undefined, { nodes: 9 }, pools(2, 1));
    expect(plan(roster, { nodes: 9 }, pools(1, 9, 9)).changes).toEqual([]);
    expect(layout(plan(roster, { nodes: 15 }, pools(1, 1, 1)), "worker")).toBe("ABAABACCBCBC");
  });

  it("shrink by the newest node of the pool with the largest surplus", () => {
    const { roster } = plan(undefined, { nodes: 9 }, pools(2, 1));
    expect(actions(plan(roster, { nodes: 8 }, pools(2, 1)))).toEqual(["delete prod-w06"]);
    expect(actions(plan(roster, { nodes: 8 }, pools(9, 1)))).toEqual(["delete prod-w05"]);
    expect(layout(plan(roster, { nodes: 7 }, pools(1, 0)), "worker")).toBe("AAAA");
  });

  it("count as newest by birth, not by index", () => {
    const first = plan(undefined, { nodes: 6 }, pools(1)).roster;
    const gap = plan(first, { nodes: 5, remove: "prod-w01" }, pools(1)).roster;
    const refilled = plan(gap, { nodes: 6 }, pools(1)).roster;
    expect(actions(plan(refilled, { nodes: 5 }, pools(1)))).toEqual(["delete prod-w01"]);
  });

  it("are refused when no pool takes new nodes, though the living ones may stay", () => {
    const { roster } = plan(undefined, {}, pools(1));
    expect(plan(roster, {}, pools(0)).changes).toEqual([]);
    expect(problemsOf(() => plan(roster, { nodes: 7 }, pools(0)))).toMatchObject([
      { message: expect.stringMatching(/no pool takes/) },
    ]);
  });
});

describe("masters", () => {
  it("take a pool each, heaviest first, before any pool gets a second", () => {
    expect(layout(plan(undefined, { masters: 5 }, pools(1, 100, 2, 0)), "master")).toBe("BCABC");
  });

  it("take a zone each before any zone gets a second", () => {
    const site = pools({ weight: 9, zone: "x" }, { weight: 8, zone: "x" }, { zone: "y" }, { zone: "z" });
    expect(layout(plan(undefined, { masters: 5 }, site), "master")).toBe("ACDBC");
  });

  it("shrink back to one in each pool", () => {
    const { roster } = plan(undefined, { masters: 5, nodes: 5 }, pools(3, 2, 1));
    expect(actions(plan(roster, { nodes: 3 }, pools(3, 2, 1)))).toEqual([
      "delete prod-m04",
      "delete prod-m05",
    ]);
  });
});

describe("the spread", () => {
  it("says what losing each pool and zone leaves", () => {
    const site = pools({ weight: 2, zone: "x" }, { zone: "x" }, { zone: "y" });
    const spread = spreadOf(plan(undefined, { nodes: 7 }, site).roster);
    expect(spread.quorum).toBe(2);
    expect(spread.pools[0]).toMatchObject({
      name: "A",
      masters: 1,
      workers: 2,
      ifLost: { keepsQuorum: true, cpuLeft: 0.5 },
    });
    expect(spread.zones).toMatchObject([
      { name: "x", masters: 2, ifLost: { mastersLeft: 1, keepsQuorum: false, memoryLeft: 0.25 } },
      { name: "y", masters: 1, ifLost: { mastersLeft: 2, keepsQuorum: true, memoryLeft: 0.75 } },
    ]);
  });

  it("counts masters as capacity where there are no workers", () => {
    const {
      pools: [first],
      zones,
    } = spreadOf(plan(undefined, { nodes: 3 }, pools(1, 1, 1)).roster);
    expect(first?.ifLost.cpuLeft).toBeCloseTo(2 / 3);
    expect(zones).toEqual([]);
  });
});
