import { describe, expect, it } from "vitest";
import { sightWith } from "../support/sights.js";
import { rosterWith } from "../support/specs.js";
import { actions, plan, workOf } from "./planning.js";

const planSeeing = (sight, keys = {}) => plan(rosterWith(), keys, {}, { sight });

describe("what has befallen the living cluster", () => {
  it.each([
    ["is missing", null],
    ["was made anew by its kubelet", { hasRole: false }],
  ])("has a node register again, with no drain, whose Node %s", (_, change) => {
    const planned = planSeeing(sightWith({ "prod-w02": change }));
    expect(planned.changes).toMatchObject([{ node: "prod-w02", action: "restart", risk: "medium" }]);
    expect(workOf(planned, "prod-w02")).toMatchObject({ parts: ["reregistration"], mayBeDown: true });
    expect(workOf(planned, "prod-w02").before).toBeUndefined();
  });

  it("lifts a drain's cordon, and not an administrator's", () => {
    const sight = sightWith({
      "prod-w01": { cordoned: true },
      "prod-w02": { cordoned: true, cordonedByDrover: true },
    });
    expect(planSeeing(sight).changes).toMatchObject([
      { node: "prod-w02", reason: "a drain left it cordoned" },
    ]);
  });

  it("has the masters make a built-in again", () => {
    const planned = planSeeing(sightWith({}, ["CoreDNS"]));
    expect(actions(planned)).toEqual(["update prod-m01", "update prod-m02", "update prod-m03"]);
    expect(workOf(planned, "prod-m01").parts).toEqual(["builtins"]);
  });

  it("gives no work for a node that is NotReady, nor a second reason for one that is replaced", () => {
    const sight = sightWith({ "prod-w01": { ready: false }, "prod-w02": null });
    expect(planSeeing(sight, { replace: { "prod-w02": 1 } }).changes).toMatchObject([
      { node: "prod-w02", reason: "replace is requested" },
    ]);
  });
});

describe("a master with keepalived's older settings", () => {
  const older = rosterWith();
  older.nodes[0].rendered = { ...older.nodes[0].rendered, endpoint: "older" };

  it("is behind, and undisturbed", () => {
    expect(plan(older, {})).toMatchObject({
      changes: [],
      behind: [{ node: "prod-m01", keys: ["endpoint"], until: "restart" }],
    });
  });

  it("gets today's with its next restart", () => {
    const planned = plan(older, { certSANs: ["a.test"] });
    expect(workOf(planned, "prod-m01").parts).toContain("endpoint");
    expect(workOf(planned, "prod-m02").parts).not.toContain("endpoint");
    expect(plan(planned.roster, { certSANs: ["a.test"] }).behind).toEqual([]);
  });
});
