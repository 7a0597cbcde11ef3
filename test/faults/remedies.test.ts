import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { REMEDIES } from "./remedies.js";

test("the fault suite runs each remedy of the manual, and no other", () => {
  const files = ["accidents.faults.ts", "obstacles.faults.ts"];
  const source = files.map((file) => readFileSync(join(import.meta.dirname, file), "utf8")).join("");
  const run = [...source.matchAll(/remedy\(\s*(["'])(.+?)\1[,)]/g)].map(([, , heading]) => heading);
  expect(new Set(run)).toEqual(new Set(REMEDIES.keys()));
});
