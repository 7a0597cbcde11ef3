import { afterEach, expect, it, vi } from "vitest";
import { refuseExcess } from "../../src/components/reviewed.js";
import { limitsOf } from "../../src/operations/restore.js";
import { reviewPlan } from "../../src/operations/review/review.js";
import { limitedTo } from "../../src/operations/reviewed-changes.js";
import { type Keys, plan } from "../plan/planning.js";
import { Stack } from "../state/stack.js";
import { problemsOf } from "../support/problems.js";
import { rosterWith } from "../support/specs.js";
import { scratchWith } from "./fleet/support.js";

const living = rosterWith();
const LABEL = { worker: { labels: { a: "b" } } };
const RESIZE = { worker: { cpus: 8 } };
const WORKERS = ["prod-w01", "prod-w02", "prod-w03"];
afterEach(() => vi.unstubAllEnvs());

function limitTo(changes) {
  const env = limitedTo({ scratch: scratchWith({}) }, changes);
  for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value);
}

const review = (keys: Keys) => limitTo(reviewPlan(plan(living, keys)).changes);

it.each([
  ["the same", RESIZE, RESIZE],
  ["milder changes", RESIZE, LABEL],
  ["nothing", RESIZE, {}],
])("a run may do %s after its review", (_, reviewed, run) => {
  review(reviewed);
  expect(() => refuseExcess(plan(living, run))).not.toThrow();
});

it.each([
  ["another node", LABEL, { ...LABEL, nodes: 7 }, ["create prod-w04"]],
  ["a graver action", RESIZE, { ...RESIZE, replace: { "prod-w02": 1 } }, ["replace prod-w02"]],
  ["a higher risk", LABEL, { worker: { taints: "a:NoExecute" } }, WORKERS.map((name) => `update ${name}`)],
  ["anything after an empty review", {}, LABEL, WORKERS.map((name) => `update ${name}`)],
])("a run is refused for %s", (_, reviewed, run, excess) => {
  review(reviewed);
  const messages = problemsOf(() => refuseExcess(plan(living, run))).map(({ message }) => message);
  expect(messages).toEqual(excess.map((change) => expect.stringContaining(`the run would ${change} (`)));
});

it("a VM that goes between the review and the run is not made again unseen", () => {
  review(LABEL);
  expect(problemsOf(() => refuseExcess(plan(living, LABEL, {}, { gone: ["prod-w01"] })))).toMatchObject([
    { message: expect.stringContaining("replace prod-w01 (its VM is gone") },
  ]);
});

it("a run with no review, as under plain Pulumi, has no limit", () => {
  expect(() => refuseExcess(plan(living, RESIZE))).not.toThrow();
});

it("a restore may make a half-made node again, and rolls no worker for what only vCenter knew", () => {
  const built = (id: string) => ({ templates: { "ubuntu-2404": id } });
  const stack = new Stack().up({}, built("old")).up({ nodes: 7 }, { failsAt: "prod-w04 registration" });
  const run = (file: Keys, facts = {}) => stack.plan({ nodes: 7, ...file }, { restore: true, ...facts });
  const roll = { roll: { worker: 1 } };
  limitTo(limitsOf(run(roll)));
  expect(() => refuseExcess(run({}, { gone: ["prod-w04"] }))).not.toThrow();
  expect(problemsOf(() => refuseExcess(run(roll, built("new"))))).toMatchObject(
    WORKERS.map((name) => ({ message: expect.stringContaining(`replace ${name}`) })),
  );
});
