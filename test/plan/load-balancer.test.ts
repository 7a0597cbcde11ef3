import { expect, test } from "vitest";
import { artifacts } from "../../src/operations/artifacts.js";
import { reviewPlan } from "../../src/operations/review/review.js";
import { rosterWith, specWith } from "../support/specs.js";
import { nodeOf, plan } from "./planning.js";

const given = (addresses: string, more = {}) => ({ loadBalancer: { addresses }, ...more });

test.each([
  [given("10.20.0.5-15"), "10.20.0.10 is already the endpoint"],
  [given("10.20.0.1"), "is already the gateway"],
  [given("10.20.0.2"), "is already in env.network.dnsServers"],
  [given("10.20.0.43-50"), "10.20.0.43 is already an address of the group worker"],
  [given("10.21.0.1"), "is outside the subnet"],
  [given("10.20.0.200", { kubeProxy: { mode: "ipvs" } }), "needs strictARP"],
])("%j is refused", (keys, message) => {
  expect(() => specWith(keys)).toThrow(message);
});

test("its addresses are no living node's, and no new node's", () => {
  const moved = given("10.20.0.41", { worker: { networkOffset: 60 } });
  expect(() => plan(rosterWith(), moved)).toThrow("10.20.0.41 is the address of prod-w01");
  const madeUp = plan(rosterWith(), given("10.20.0.44-45", { remove: "prod-w01" }));
  expect(nodeOf(madeUp, "prod-w06")?.address).toBe("10.20.0.46");
});

test("it comes at low risk with no drain, and an edit or its removal is of high risk", () => {
  const first = plan(rosterWith(), given("10.20.0.200-210"));
  expect([reviewPlan(first).risk, first.work.filter(({ before }) => before)]).toEqual(["low", []]);
  const risks = [given("10.20.0.205-210"), {}].map((keys) => reviewPlan(plan(first.roster, keys)).risk);
  expect(risks).toEqual(["high", "high"]);
});

test("its images are among the artifacts", async () => {
  const { images } = await artifacts(specWith(given("10.20.0.200")));
  expect(images.filter((name) => name.startsWith("quay.io/metallb/"))).toHaveLength(2);
});

test("an address that leaves its pool is a node's only in a later run", () => {
  const [keys, grown] = [given("10.20.0.44"), { nodes: 7 }];
  const { roster } = plan(rosterWith(), keys);
  expect(nodeOf(plan(roster, grown, {}, { applied: specWith(keys) }), "prod-w05")?.address).toBe(
    "10.20.0.45",
  );
});

test.each([
  [given("10.20.0.200"), "metallb"],
  [{ metrics: true }, "metrics-server"],
])("%j and an add-on of the same program neither meet nor swap in one run", (key, name) => {
  const addon = { addons: [{ name, manifests: ["addons/all.yaml"] }] };
  for (const [before, after] of [
    [{}, { ...key, ...addon }],
    [key, addon],
    [addon, key],
  ])
    expect(() => plan(rosterWith(before), after, {}, { applied: specWith(before) })).toThrow(
      "would be a second",
    );
});

test("taking either key out needs no login to a worker, and metrics closes the masters' ports again", () => {
  expect(plan(rosterWith(given("10.20.0.200"))).work.flatMap(({ parts }) => parts)).toEqual([]);
  const { work } = plan(rosterWith({ metrics: true }));
  expect(work.map(({ parts }) => parts.join())).toEqual([...Array(3).fill("controlPlane,etcd"), "", "", ""]);
});
