import { expect, test } from "vitest";
import { parse, stringify } from "yaml";
import { removeNodes, requestRenew } from "../../src/config/edit.js";
import { parseRoster } from "../../src/config/index.js";
import type { WatchRequest } from "../../src/model/plan.js";
import { problemsOf } from "../support/problems.js";
import { actions, type Keys, plan } from "./planning.js";

const config = (worker: Keys = {}, more: Keys = {}) => ({
  groups: { worker: { count: 2, min: 1, max: 6, autoscale: {}, ...worker } },
  ...more,
});
const fromWatch = (watchRequest: Partial<WatchRequest>) => ({
  watchRequest: {
    runs: 1,
    at: "2030-01-01T00:00:00.000Z",
    groups: {},
    replace: [],
    renew: false,
    ...watchRequest,
  },
});
const first = plan(undefined, config()).roster;
const grown = parseRoster(
  plan(first, config(), {}, fromWatch({ groups: { worker: { count: 4, drop: [] } } })).roster,
);

test("an autoscaled count stands until the group's count is edited, its bounds move or autoscaling ends", () => {
  expect(plan(grown, config())).toMatchObject({
    changes: [],
    warnings: expect.arrayContaining([expect.stringContaining("autoscaled to 4")]),
  });
  const workers = (worker: Keys) => plan(grown, config(worker)).roster.nodes.length - 3;
  expect([
    workers({ count: 5 }),
    workers({ count: 1 }),
    workers({ max: 3 }),
    workers({ autoscale: undefined }),
  ]).toEqual([5, 1, 3, 2]);
});

test("the node that was chosen goes, also when its run has to be taken up again", () => {
  const shrunk = plan(
    grown,
    config(),
    {},
    fromWatch({ groups: { worker: { count: 3, drop: ["prod-w01", "prod-m01"] } } }),
  );
  expect(actions(shrunk)).toEqual(["delete prod-w01"]);
  expect(actions(plan({ ...shrunk.roster, nodes: grown.nodes }, config()))).toEqual(["delete prod-w01"]);
});

test.each([{}, { renew: 1, replace: { "prod-w01": 1 } }])(
  "watchRequest and the requests %j act once each, and never wake one another",
  (requests) => {
    const asked = plan(first, config({}, requests)).roster;
    const watched = plan(asked, config({}, requests), {}, fromWatch({ replace: ["prod-w01"], renew: true }));
    expect(actions(watched)).toEqual(expect.arrayContaining(["restart prod-m01", "replace prod-w01"]));
    expect(actions(plan(watched.roster, config({}, requests)))).toEqual([]);
    expect(actions(plan(watched.roster, config()))).toEqual([]);
    expect(actions(plan(watched.roster, config({}, { renew: 2 })))).toContain("restart prod-m01");
  },
);

test("the CLI's edits start from what watch has done", () => {
  const written = { name: "prod", masters: 3, endpoint: "10.20.0.10", ...config() };
  const stack = { file: "Pulumi.prod.yaml", text: stringify({ config: { "drover:cluster": written } }) };
  const keysOf = (text: string) => parse(text).config["drover:cluster"];
  expect(actions(plan(grown, keysOf(removeNodes(stack, ["prod-w01"], grown))))).toEqual(["delete prod-w01"]);
  const renewed = plan(grown, config({}, { renew: 1 }), {}, fromWatch({ renew: true })).roster;
  expect(keysOf(requestRenew(stack, renewed)).renew).toBe(2);
});

test.each([
  [config({ max: undefined }), "has no bounds"],
  [config({ count: 7 }), "above its max"],
  [config({}, { masters: 1 }), "could leave 2 nodes"],
  [config({}, { master: { min: 3, max: 5, autoscale: {} } }), "for workers only"],
  [config({}, { masters: 2, master: { repair: {} } }), "needs three masters or more"],
  [config({}, { bootstrap: "none" }), "needs to see pods"],
  [config({ autoscale: { pods: false } }), "nothing to go by"],
  [config({ autoscale: { rules: [{ count: "x" }] } }), "no server to ask"],
  [
    config({ autoscale: { prometheus: "http://p.invalid", rules: [{ count: "x", drop: "y" }] } }),
    "one of count and drop",
  ],
])("refuses %j", (keys, message) => {
  expect(problemsOf(() => plan(undefined, keys))).toMatchObject([
    { message: expect.stringContaining(message) },
  ]);
});
