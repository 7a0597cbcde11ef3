import { expect, test } from "vitest";
import { artifacts } from "../../src/operations/artifacts.js";
import { rosterWith, specWith } from "../support/specs.js";
import { plan } from "./planning.js";

const OFF = { networkPolicy: false };

function editOf(before: object, after: object, hasPolicies?: boolean) {
  const roster = rosterWith(before);
  const nodes = new Map(roster.nodes.map(({ name }) => [name, { name, ready: true, hasRole: true }]));
  const sight = hasPolicies === undefined ? undefined : { nodes, missingBuiltins: [], hasPolicies };
  const { changes, edits } = plan(roster, after, {}, { sight, applied: specWith(before) });
  expect(changes).toEqual([]);
  return edits.map(({ key, risk }) => `${key} ${risk}`).join();
}

test("enforcement that begins or ends is of high risk, unless the cluster is seen to have no policy", () => {
  for (const [before, after] of [
    [OFF, {}],
    [{}, OFF],
  ])
    expect([true, undefined, false].map((seen) => editOf(before, after, seen))).toEqual([
      "networkPolicy high",
      "networkPolicy high",
      "networkPolicy low",
    ]);
  expect(editOf({}, { networkPolicy: true }, true)).toBe("");
});

test("the controller is among the artifacts, but not with another pod network or networkPolicy: false", async () => {
  const isListed = async (keys: object) =>
    (await artifacts(specWith(keys))).images.some((name) => name.includes("kube-network-policies"));
  expect(await Promise.all([{}, OFF, { podNetwork: "none" }].map(isListed))).toEqual([true, false, false]);
  expect(() => specWith({ podNetwork: "none", networkPolicy: true })).toThrow(
    "has no effect with podNetwork: none",
  );
});

test("an add-on of the same controller is kept by turning drover's off", () => {
  const addons = [{ name: "kube-network-policies", manifests: ["addons/all.yaml"] }];
  expect(() => rosterWith({ addons })).toThrow("Set networkPolicy: false");
  expect(rosterWith({ addons, ...OFF }).nodes).toHaveLength(6);
});
