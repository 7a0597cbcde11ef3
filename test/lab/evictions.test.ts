import { expect, test } from "vitest";
import { gibToFree } from "../../src/lab/evictions.js";

test.for([
  { free: 100, versions: 3, wanted: 0 },
  { free: 38, versions: 0, wanted: 0 },
  { free: 38, versions: 3, wanted: 3 },
  { free: 20, versions: 0, wanted: 16 },
])("$free of 200 GiB free and $versions further versions: free $wanted", ({ free, versions, wanted }) => {
  expect(gibToFree({ bavail: free, blocks: 200, bsize: 2 ** 30 }, versions)).toBe(wanted);
});
