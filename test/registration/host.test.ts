import { spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { redact, scriptText } from "../../src/registration/host.js";

const text = fc.oneof(
  fc.string({ unit: "binary" }).map((value) => value.replaceAll("\0", "")),
  fc
    .array(fc.constantFrom("'", '"', "$(id)", "`id`", "\\", "\n", "}", " ", "!", ";", "a"))
    .map((parts) => parts.join("")),
);

test("any text reaches a node's script as it is, in a variable and in a file", () => {
  const folder = mkdtempSync(join(tmpdir(), "drover-test-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const path = join(folder, "file");
  const property = fc.property(text, (content) => {
    const input = `${scriptText("files", { VALUE: content, FILES: [{ path, content }] })}printf %s "$VALUE"\n`;
    expect(spawnSync("bash", ["-s"], { input, encoding: "utf8" }).stdout).toBe(content);
    expect(readFileSync(path, "utf8")).toBe(content);
  });
  fc.assert(property, { seed: 1, numRuns: 60 });
});

test("a script that is cut short runs none of itself", () => {
  const input = scriptText("mark", { MARKS: "" }).replace("{\n", "{\necho ran\n").slice(0, -20);
  expect(spawnSync("bash", ["-s"], { input, encoding: "utf8" }).stdout).toBe("");
});

test("tokens are hidden in what a failure shows", () => {
  expect(
    redact("join --token abc123.0123456789abcdef with hvs.CAESIJ0123456789abcdefghij-_ at m01.lab.test"),
  ).toBe("join --token abc123.[token] with [token] at m01.lab.test");
});
