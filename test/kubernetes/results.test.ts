import { expect, test } from "vitest";
import { resultsIn, verdictOn } from "./results.js";

const withFailures = (count: number) =>
  Object.fromEntries(
    Array.from({ length: 100 }, (_, at) => [`${at < count ? "bad" : "good"} ${at}`, { passed: at >= count }]),
  );

test("the suite passes only when all has run, 98% has passed, and each failure has its cause", () => {
  const causes = { bad: "the lab lacks it" };
  expect(verdictOn(withFailures(2), causes).passes).toBe(true);
  expect(verdictOn(withFailures(3), causes).passes).toBe(false);
  expect(verdictOn(withFailures(1), {}).passes).toBe(false);
  expect(verdictOn({ ...withFailures(0), late: null }, causes).passes).toBe(false);
  expect(verdictOn({}, causes).passes).toBe(false);
});

test("a test that was skipped or cut off has no verdict, and runs again", () => {
  const specs = ["passed", "failed", "skipped", "interrupted", "timedout"].map((State) => ({
    State,
    LeafNodeType: "It",
    ContainerHierarchyTexts: ["[sig-a]"],
    LeafNodeText: State,
  }));
  expect(resultsIn([{ SpecReports: specs }])).toEqual({
    "[sig-a] passed": { passed: true },
    "[sig-a] failed": { passed: false },
  });
});
