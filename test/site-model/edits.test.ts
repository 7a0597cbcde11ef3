import { describe, expect, it } from "vitest";
import { keyAt } from "../../src/plan/keys/paths.js";
import { KEYS } from "../../src/plan/keys.js";
import { EDITS, FIXED } from "./edits.js";
import { edited, FILES, specOf } from "./files.js";
import { Operator } from "./operator.js";

const FILE = FILES["a version, an add-on and a cloud provider"];

describe("the stories' edits", () => {
  it("cover every key of the table", () => {
    const covered = EDITS.flatMap(Object.keys).map((path) => keyAt(path.split("."))?.key);
    const missing = KEYS.filter((key) => key.paths.length > 0 && !covered.includes(key));
    expect(missing.map(({ paths }) => paths[0])).toEqual([]);
  });

  const named = (edits: typeof EDITS) =>
    edits.map((edit) => [JSON.stringify(edit).slice(-100), edit] as const);

  it.each(named(EDITS.filter((edit) => !FIXED.includes(edit))))(
    "are each told of in a plan: %s",
    async (_, edit) => {
      const isOfOverride = Object.keys(edit).some((path) => path.startsWith("cluster.overrides."));
      // A cloud provider rules some overrides out.
      const files = [...(isOfOverride ? [] : [FILE]), FILES["three masters"], FILES["one master"]];
      const isNew = (file: typeof FILE) =>
        JSON.stringify(specOf(edited(file, edit))) !== JSON.stringify(specOf(file));
      const file = files.find(isNew) ?? FILE;
      const { plan } = await (await Operator.of(file)).preview(edited(file, edit));
      expect([...plan.changes, ...plan.edits]).not.toEqual([]);
    },
  );

  it.each(named(FIXED))("are refused by the plan where a cluster can't follow: %s", async (_, edit) => {
    const file = edited(FILE, edit);
    expect(() => specOf(file)).not.toThrow();
    expect((await (await Operator.of(FILE)).up(file)).refusal).toBeDefined();
  });
});
