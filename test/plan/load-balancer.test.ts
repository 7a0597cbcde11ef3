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
  [
    given("10.20.0.200", { addons: [{ name: "metallb", manifests: ["addons/lb.yaml"] }] }),
    "a second MetalLB",
  ],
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
