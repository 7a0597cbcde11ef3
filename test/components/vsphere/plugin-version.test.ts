import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { pluginVersion } from "../../../src/components/vsphere/plugin-version.js";

function projectWith(manifest?: object): string {
  const folder = mkdtempSync(join(tmpdir(), "drover-peer-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const peer = join(folder, "node_modules/@pulumi/vsphere");
  mkdirSync(peer, { recursive: true });
  if (manifest) writeFileSync(join(peer, "package.json"), JSON.stringify(manifest));
  return join(folder, "package.json");
}

test("the plugin's version follows the first @pulumi/vsphere that is installed", () => {
  const stamped = projectWith({ version: "4.19.1", pulumi: { version: "4.19.0" } });
  expect(pluginVersion([projectWith(), stamped, projectWith({ version: "4.18.0" })])).toBe("4.19.0");
  expect(pluginVersion([projectWith({ version: "4.18.0" })])).toBe("4.18.0");
});

test("without that package it is the version that conformance has passed with", () => {
  expect(pluginVersion([projectWith()])).toBe("4.17.0");
});
