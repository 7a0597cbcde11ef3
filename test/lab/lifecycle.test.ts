import { existsSync, readdirSync, writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { withoutSiteSettings } from "../../src/lab/environment.js";
import { labExec } from "../../src/lab/exec.js";
import { LabFolder } from "../../src/lab/folder.js";
import { deleteGuest } from "../../src/lab/guests.js";
import { labDown } from "../../src/lab/lifecycle.js";
import { scratchFolder } from "./scratch.js";

test("down refuses a folder that is not a lab's", async () => {
  const lab = new LabFolder(scratchFolder());
  writeFileSync(lab.path("thesis.txt"), "");
  await expect(labDown(lab)).rejects.toThrow(/not a lab's/);
  expect(readdirSync(lab.root)).toEqual(["thesis.txt"]);
});

test("down says when there was no lab", async () => {
  expect(await labDown(new LabFolder(scratchFolder()))).toBe(false);
});

test("exec runs nothing when no lab is up", async () => {
  const lab = new LabFolder(scratchFolder());
  await expect(labExec(lab, ["touch", lab.path("ran")])).rejects.toThrow(/drover lab up/);
  expect(existsSync(lab.path("ran"))).toBe(false);
});

test("a guest's name can't be a path", async () => {
  await expect(deleteGuest("..", new LabFolder(scratchFolder()))).rejects.toThrow(/can't name a guest/);
});

test("a real site's credentials and proxies stay out of the lab", () => {
  const site = { VAULT_NAMESPACE: "a", VSPHERE_PASSWORD: "b", PULUMI_ACCESS_TOKEN: "c", https_proxy: "d" };
  expect(withoutSiteSettings({ ...site, EDITOR: "vi" })).toEqual({ EDITOR: "vi" });
});
