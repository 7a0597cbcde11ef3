import { chmodSync, mkdirSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { draftOf, writeAtomically } from "../../src/files/atomic.js";
import { scratchWith } from "../operations/fleet/support.js";

test("a file is replaced by a private one, also where a killed run left an open draft", () => {
  const folder = scratchWith({ note: "old", [draftOf("note")]: "half" });
  const file = join(folder, "note");
  for (const each of [file, draftOf(file)]) chmodSync(each, 0o666);
  writeAtomically(file, "new");
  expect([readFileSync(file, "utf8"), statSync(file).mode & 0o777]).toEqual(["new", 0o600]);
  expect(readdirSync(folder)).toEqual(["note"]);
});

test("a write that fails leaves no draft", () => {
  const folder = scratchWith({});
  mkdirSync(join(folder, "taken"));
  expect(() => writeAtomically(join(folder, "taken"), "new")).toThrow("EISDIR");
  expect(readdirSync(folder)).toEqual(["taken"]);
});
