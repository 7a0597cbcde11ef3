import { readFileSync } from "node:fs";
import { describe, expect, it } from "vitest";
import { clusterJsonSchema, environmentJsonSchema, type JsonSchema } from "../../src/config/json-schema.js";
import { generatedFiles, REFERENCE_PAGE, rowsOf } from "../../src/config/reference.js";

describe("the reference", () => {
  it.each(Object.entries(generatedFiles(readFileSync(REFERENCE_PAGE, "utf8"))))(
    "%s is current",
    (path, content) => {
      expect(readFileSync(path, "utf8"), "run: npm run build && node scripts/reference.mjs").toBe(content);
    },
  );

  it("gives every key a meaning, and every key that holds a value a class", () => {
    const cluster = clusterJsonSchema();
    const rows = [cluster, cluster.properties?.master as JsonSchema, environmentJsonSchema()].flatMap(
      (schema) => rowsOf(schema),
    );
    expect(rows.map(({ path }) => path)).toEqual(
      expect.arrayContaining(["drain.force", "memory", "pools[].lost"]),
    );
    expect(rows.filter(({ description }) => description === "")).toEqual([]);
    const values = rows.filter(({ type }) => !type.endsWith("keys"));
    expect(values.filter(({ change }) => !["live", "restart", "on roll", "fixed"].includes(change))).toEqual(
      [],
    );
  });
});
