import { describe, expect, it } from "vitest";
import { parseRoster } from "../../src/config/index.js";
import type { Roster } from "../../src/model/roster.js";
import { rosterWith } from "../support/specs.js";
import { actions, type Keys, nodeOf, plan, seats, workOf } from "./planning.js";

const living = rosterWith();
let templates = 0;
const built = (id: string) => ({ templates: { "ubuntu-2404": id } });

describe("replace", () => {
  it("acts once for each new value, and keeps name, address, pool and the cluster's identity", () => {
    const initialised = { ...living, cluster: { ...living.cluster, identity: "sha256:abc" } };
    const first = plan(initialised, { replace: { "prod-m01": 1 } });
    expect(first.changes).toMatchObject([{ node: "prod-m01", action: "replace", risk: "high" }]);
    expect(seats(first.roster)).toEqual(seats(living));
    expect(first.roster.cluster.identity).toBe("sha256:abc");
    expect(plan(first.roster, { replace: { "prod-m01": "1" } }).changes).toEqual([]);
    expect(nodeOf(plan(first.roster, { replace: { "prod-m01": 2 } }), "prod-m01")).toMatchObject({
      generation: 3,
      serial: 1,
    });
  });

  it("does nothing when it is deleted, or put back", () => {
    const first = plan(living, { replace: { "prod-w01": 1 } }).roster;
    const deleted = plan(first);
    expect(deleted).toMatchObject({ roster: first, changes: [] });
    expect(plan(deleted.roster, { replace: { "prod-w01": 1 } }).changes).toEqual([]);
  });

  it("gives the node today's boot settings", () => {
    const result = plan(living, { replace: { "prod-w01": 1 } }, { template: "next" });
    expect(result.changes[0]?.values).toEqual({ template: { before: "ubuntu-2404", after: "next" } });
    expect(nodeOf(result, "prod-w01")?.boot.template).toBe("next");
    expect(result.behind).toHaveLength(5);
  });

  it("warns for as long as it names no node", () => {
    const cluster = { replace: { "prod-w1": 1 }, roll: { workers: 1 }, overrides: { "prod-w9": {} } };
    const { changes, warnings } = plan(plan(living, cluster).roster, cluster);
    expect(changes).toEqual([]);
    expect(warnings.map((warning) => warning.split(",")[0])).toEqual([
      "overrides names prod-w9",
      "replace names prod-w1",
      "roll names workers",
    ]);
  });
});

describe.each<[string, (value: string | number) => Keys]>([
  ["replace", (value) => ({ replace: { "prod-m01": value } })],
  ["roll", (value) => ({ roll: { worker: value }, worker: { template: `next-${templates++}` } })],
  ["renew", (value) => ({ renew: value })],
])("a value of %s", (_, ask) => {
  /** Plans each in turn, through the roster's JSON, and says which acted. */
  function acts(start: Roster, ...values: (string | number | undefined)[]): boolean[] {
    let roster = start;
    return values.map((value) => {
      const next = plan(roster, value === undefined ? {} : ask(value));
      roster = parseRoster(JSON.parse(JSON.stringify(next.roster)));
      return next.changes.length > 0;
    });
  }

  function ofFirstRelease(value: string | number): Roster {
    const { roster } = plan(living, ask(value));
    return { ...roster, cluster: { ...roster.cluster, spent: undefined } };
  }

  it("acts once, ever, also after the request was deleted and put back", () => {
    expect(acts(living, 1, 2, 1, 2, undefined, 1, 3)).toEqual([true, true, false, false, false, false, true]);
    expect(acts(living, "may", "june", "may", 7, 5)).toEqual([true, true, false, true, true]);
  });

  it("is taken as spent below the last one that release 0.1.0 recorded", () => {
    expect(acts(ofFirstRelease(10), 9, 10, 11, 10, 2)).toEqual([false, false, true, false, false]);
    expect(acts(ofFirstRelease("2026-03-01"), "2026-01-31", 1, "2026-03-02")).toEqual([false, true, true]);
  });

  it("is said to do nothing when it is put back", () => {
    const second = plan(plan(living, ask(1)).roster, ask(2)).roster;
    expect(plan(second, ask(1)).warnings).toEqual([expect.stringContaining("is back at 1, from 2")]);
  });
});

describe("requests that are there from the start", () => {
  it("are recorded and do nothing", () => {
    const cluster = { replace: { "prod-m01": 1, "prod-w04": 1 }, roll: { worker: 1 }, renew: 1 };
    const first = rosterWith(cluster);
    const grown = plan(first, { ...cluster, nodes: 7 }, { template: "next" });
    expect(actions(grown)).toEqual(["create prod-w04"]);
    expect(plan(grown.roster, { ...cluster, nodes: 7 }).changes).toEqual([]);
    expect(grown.roster.nodes.map(({ generation }) => generation)).toEqual(Array(7).fill(1));
  });
});

describe("a rebuilt template", () => {
  const before = plan(undefined, {}, {}, built("old")).roster;
  const grown = plan(before, { nodes: 7 }, {}, built("new"));

  it("reaches new nodes, and lists the old ones as behind", () => {
    expect(actions(grown)).toEqual(["create prod-w04"]);
    expect(nodeOf(grown, "prod-w04")?.boot.templateId).toBe("new");
    expect(grown.behind).toEqual(before.nodes.map(({ name }) => ({ node: name, keys: ["templateId"] })));
  });

  it("is rolled onto a group's nodes that are behind, once", () => {
    const cluster = { nodes: 7, roll: { worker: 1 } };
    const rolled = plan(grown.roster, cluster);
    expect(actions(rolled)).toEqual(["replace prod-w01", "replace prod-w02", "replace prod-w03"]);
    expect(rolled.behind.map(({ node }) => node)).toEqual(["prod-m01", "prod-m02", "prod-m03"]);
    expect(plan(rolled.roster, cluster, {}, built("newer")).changes).toEqual([]);
  });

  it("does not stop a plan or a scale-down once it is deleted", () => {
    expect(plan(before, {}, {}, { templates: {} })).toMatchObject({
      roster: before,
      changes: [],
      behind: [],
    });
    expect(actions(plan(before, { nodes: 5 }, {}, { templates: {} }))).toEqual(["delete prod-w03"]);
  });

  it("is not assumed where a node's template id was never known", () => {
    expect(plan(living, {}, {}, built("new")).behind).toEqual([]);
  });
});

describe("renew", () => {
  it("drains and restarts the masters, and lets the workers serve on", () => {
    const result = plan(living, { renew: 1 });
    expect(result.changes.map(({ node, action, risk }) => `${action} ${node} ${risk}`)).toEqual([
      ...["m01", "m02", "m03"].map((name) => `restart prod-${name} high`),
      ...["w01", "w02", "w03"].map((name) => `update prod-${name} low`),
    ]);
    expect(workOf(result, "prod-m01")).toMatchObject({
      before: "drain",
      parts: expect.arrayContaining(["certificates", "trust", "kubeletCertificates"]),
    });
    expect(workOf(result, "prod-w01")?.parts).toEqual(["trust", "kubeletCertificates"]);
    expect(workOf(result, "prod-w01")?.before).toBeUndefined();
    expect(result.warnings).toEqual([]);
  });

  it("is announced as an outage with one master", () => {
    const cluster = { masters: 1, nodes: 3 };
    expect(plan(rosterWith(cluster), { ...cluster, renew: 1 }).warnings).toEqual([
      "Outage: with one master, the API is down while prod-m01 is away.",
    ]);
  });

  it("acts on every node once", () => {
    const first = plan(living, { renew: "june" });
    expect(first.roster.nodes.map(({ renewal }) => renewal)).toEqual(Array(6).fill("june"));
    expect(plan(first.roster).roster.cluster.requests.renew).toBe("june");
    expect(plan(first.roster, { renew: "june" }).changes).toEqual([]);
  });
});

describe("a restore", () => {
  it("replaces even the only master, and registers every node again", () => {
    const cluster = { masters: 1, nodes: 3 };
    const result = plan(rosterWith(cluster), cluster, {}, { restore: true });
    expect(actions(result)).toEqual(["replace prod-m01", "update prod-w01", "update prod-w02"]);
    expect(result.roster.nodes.map(({ generation }) => generation)).toEqual([2, 1, 1]);
    expect(result.work.map(({ vm, before, joins, parts }) => [vm, before, joins, parts])).toEqual([
      ["replace", undefined, true, []],
      ["keep", undefined, false, ["restored"]],
      ["keep", undefined, false, ["restored"]],
    ]);
  });
});
