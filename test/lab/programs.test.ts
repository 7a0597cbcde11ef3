import { delimiter, join } from "node:path";
import { expect, test } from "vitest";
import { engineEnvironment, ensurePrograms } from "../../src/lab/programs.js";
import { findOnPath, run, writeWrapper } from "../../src/lab/shell.js";
import { scratchCache, scratchFolder, setVariable } from "./scratch.js";

async function install(...names: string[]) {
  scratchCache();
  const folder = scratchFolder();
  for (const name of names) await writeWrapper(join(folder, name), ["echo", "installed"]);
  setVariable("PATH", folder);
  setVariable("DROVER_LAB_SOURCE", "registries");
  return folder;
}

async function installRunnable(...names: string[]) {
  const system = process.env.PATH;
  setVariable("PATH", [await install(...names), system].join(delimiter));
}

test("a program on PATH is used as it is", async () => {
  await installRunnable("vault");
  expect(await run([join(await ensurePrograms(["vault"]), "vault")])).toBe("installed");
});

test("an installed command plugin wins, and an installed vsphere plugin never does", async () => {
  await installRunnable("pulumi-resource-command", "pulumi-resource-vsphere");
  const { env, standIns } = await engineEnvironment([]);
  expect(await run(["pulumi-resource-command"], { env })).toBe("installed");
  const vsphere = findOnPath("pulumi-resource-vsphere", env.PATH) ?? "";
  expect(await run(["cat", vsphere])).toContain("dist/lab/plugins/vsphere/main.js");
  expect(standIns).toEqual([expect.stringContaining("vSphere")]);
});

test("inside the lab, its own command plugin is still named as a stand-in", async () => {
  await install();
  setVariable("PATH", (await engineEnvironment([])).env.PATH);
  expect((await engineEnvironment([])).standIns).toContainEqual(expect.stringContaining("command provider"));
});
