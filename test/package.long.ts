import { cpSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { execa } from "execa";
import { afterAll, beforeAll, expect, test } from "vitest";
import { CHECKOUT } from "../src/lab/shell.js";
import { pack } from "./stories/packed.js";
import { missingLab, TestLab } from "./support/lab.js";
import { describeUnless } from "./support/needs.js";

/** What to give `npm install`. The git URL serves the last commit, not the working files. */
const SOURCES = {
  tarball: pack,
  git: async () => `git+${pathToFileURL(CHECKOUT).href}`,
};

describeUnless(await missingLab(), "the installed package", () => {
  let lab: TestLab;
  beforeAll(async () => {
    lab = await TestLab.up();
  });
  afterAll(() => lab.down());

  test.each(Object.keys(SOURCES))("makes a cluster from an empty folder: %s", async (source) => {
    const cwd = lab.folder.path("projects", source);
    mkdirSync(cwd, { recursive: true });
    const npm = (...args: string[]) =>
      execa("npm", [...args, "--prefix", cwd, "--no-audit", "--no-fund"], { cwd });
    const bin = join(cwd, "node_modules/.bin/drover");
    const drover = (...args: string[]) => lab.run([bin, ...args], { cwd });

    // The lab has no uplink, so installing happens outside it.
    await npm("install", await SOURCES[source](cwd));
    await execa(bin, ["init", "--name", "drover"], { cwd });
    await npm("install");
    cpSync(join(CHECKOUT, "environments/lab.yaml"), join(cwd, "environments/lab.yaml"));
    const stack = readFileSync(join(CHECKOUT, "Pulumi.dev.yaml"), "utf8");
    writeFileSync(
      join(cwd, "Pulumi.dev.yaml"),
      stack.replace("masters: 3", "masters: 1").replace("nodes: 6", "nodes: 3"),
    );

    await drover("doctor", "-s", "dev");
    await drover("up", "-s", "dev", "--yes");
    const { nodes } = JSON.parse(await drover("status", "-s", "dev", "--json"));
    expect(nodes.map(({ state }) => state)).toEqual(["Ready", "Ready", "Ready"]);
    await lab.run(["pulumi", "preview", "-s", "dev", "--expect-no-changes"], { cwd });
    await drover("destroy", "-s", "dev", "--yes");
    expect(lab.guests()).toEqual([]);
  });
});
