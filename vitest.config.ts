import { defineConfig } from "vitest/config";

const MINUTE = 60_000;
/** Those of `npm test`, which runs what this machine can. Any other was asked for by name, so it fails if it can't run. */
const MAY_SKIP = ["unit", "engine", "e2e"];

function project(name: string, minutes: number, parallel: boolean) {
  const timeout = minutes * MINUTE;
  return {
    test: {
      name,
      include: [name === "unit" ? "test/**/*.test.ts" : `test/**/*.${name}.ts`],
      testTimeout: timeout,
      hookTimeout: timeout,
      fileParallelism: parallel,
      env: MAY_SKIP.includes(name) ? {} : { DROVER_TEST_NO_SKIP: "1" },
      tags: [{ name: "not-in-ci", description: "`npm test` runs it, and `.ci/run` has no time for it." }],
    },
  };
}

export default defineConfig({
  test: {
    // Engine tests wait about as much as they compute, so none of the cores is kept free.
    maxWorkers: "100%",
    projects: [
      project("unit", 1, true),
      project("engine", 5, true),
      project("slow", 5, true),
      project("e2e", 15, false),
      project("long", 30, false),
      project("faults", 30, false),
      project("machines", 60, false),
      project("conformance", 10, false),
    ],
  },
});
