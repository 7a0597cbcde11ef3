import { expect, test } from "vitest";
import { InputError } from "../../src/model/errors.js";
import { reviewPlan } from "../../src/operations/review/review.js";
import { failAfterFirstRun, refuseUnreviewed } from "../../src/operations/review/second-run.js";
import { plan } from "../plan/planning.js";
import { rosterWith } from "../support/specs.js";

const keys = { maxSurge: 1, replace: { "prod-w01": 1 } };
const surged = plan(rosterWith(), keys);
const record = (name: string, op: string) => ({
  urn: `urn:pulumi:a::b::dns:Record::${name}`,
  type: "dns:Record",
  name,
  op,
  changed: [],
});
const first = reviewPlan(surged, [record("w04", "create")]);
const second = (edit = {}, steps = [record("w04", "delete")]) =>
  reviewPlan(plan(surged.roster, { ...keys, ...edit }), steps);

test("the second run may delete the spare, and what came with it", () => {
  expect(() => refuseUnreviewed(first, second(), false)).not.toThrow();
});

test.each([
  [second({ reboot: { master: 1 } }), false, "would also restart prod-m01"],
  [second({}, [record("shop", "delete")]), false, "would also delete shop"],
  [second(), true, "edited meanwhile"],
])("it does nothing else: %#", (review, isEdited, message) => {
  expect(() => refuseUnreviewed(first, review, isEdited)).toThrow(message);
});

test("its refusal is a failure, as the first run stands", () => {
  const refusal = new InputError([{ message: "a volume", remedy: "Move it." }]);
  expect(() => failAfterFirstRun(refusal)).toThrow(expect.objectContaining({ code: "failed" }));
});
