/** @module-tag not-in-ci */
import { copyFileSync, existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, onTestFinished, test } from "vitest";
import { Project } from "../support/engine.js";
import { describeUnless, missingPrograms } from "../support/needs.js";
import { besideSmallDisk, missingSmallDisk, smallDisk } from "../support/small-disk.js";
import { start, until } from "./support.js";

// One stack lives through all of these, in order.
describeUnless((await missingPrograms("pulumi")) ?? (await missingSmallDisk()), "a full disk", () => {
  let disk: Awaited<ReturnType<typeof smallDisk>>;
  let project: Project;
  let stateFile: string;
  beforeAll(async () => {
    disk = await smallDisk();
    stateFile = join(disk.folder, ".pulumi/stacks/drover/dev.json");
    project = await Project.create({
      cluster: { bootstrap: "none", endpoint: undefined },
      variables: { PULUMI_BACKEND_URL: `file://${disk.folder}` },
    });
    return async () => {
      project.dispose();
      await disk.dispose();
    };
  });

  const idOf = (name: string) => project.vcenter.machines.named(name)?.id;
  const isWhole = () => readFileSync(stateFile, "utf8").endsWith("}}}");

  test("under the state, in its first run, is named, and up recovers once there is room", async () => {
    project.vcenter.injectFault({ action: "clone", name: "dev-w02", mode: "hang" });
    const running = start(project, ["drover", "up", "--yes"]);
    await until(() => idOf("dev-w02") !== undefined);
    const clone = idOf("dev-w02");
    const spare = join(disk.folder, ".pulumi/drover/spares/drover/dev.json");
    // Pulumi tries each failed write for half a minute, so the clone is to be the only step left.
    await until(() => {
      if (!existsSync(spare)) return false;
      const { resources = [] } = JSON.parse(readFileSync(spare, "utf8")).checkpoint.latest ?? {};
      return resources.filter(({ urn }) => urn.endsWith("-trust")).length === 2;
    });
    const greedy = setInterval(disk.fill, 20);
    disk.fill();
    project.vcenter.clearFaults();
    const failed = await running;
    clearInterval(greedy);
    disk.fill();
    const full = `The disk that holds the state (${disk.folder}) is full.`;
    expect(failed.all).toContain(full);
    expect(isWhole()).toBe(false);
    expect((await project.drover("output")).output).toMatch(/dev\.json, is (empty|cut short).*`drover up`/s);
    expect((await project.drover("up", "--yes")).output).toContain(full);

    disk.free();
    const run = await project.drover("up", "--yes");
    expect(run.exitCode, run.output).toBe(0);
    expect(run.output).toMatch(/when its disk is full\. Putting back /);
    expect(existsSync(spare)).toBe(false);
    expect([idOf("dev-w02"), run.done]).toEqual([clone, expect.arrayContaining(["trust dev-w02"])]);
    expect((await project.preview()).changes).toEqual([]);
  });

  /** Adds a node, and puts back by hand a state from just before its clone began. */
  async function loseClone(nodes: number, name: string) {
    project.configure({ cluster: { nodes } });
    project.stepFaults({ step: "drain", node: name, mode: "fail" });
    await project.failingUp();
    project.stepFaults();
    const copy = join(project.folder, "copy.json");
    copyFileSync(stateFile, copy);
    await project.up();
    copyFileSync(copy, stateFile);
    return project.vcenter.machine(name);
  }

  test("a clone that an older state lacks is taken in, but not its twin from another stack", async () => {
    const clone = await loseClone(4, "dev-w03");
    const { extraConfig } = clone.settings;
    const otherMark = extraConfig["drover.owner"].replace(/\w+$/, "0".repeat(32));
    const twin = { ...clone.settings, extraConfig: { ...extraConfig, "drover.owner": otherMark } };
    project.vcenter.machines.save({ ...clone, settings: twin });
    const refused = await project.drover("up", "--yes");
    expect(refused.output).toMatch(/dev-w03 that is not provably this stack's.*already exists/s);
    expect(readFileSync(stateFile, "utf8")).not.toContain(clone.id);

    project.vcenter.machines.save(clone);
    const run = await project.drover("up", "--yes");
    expect(run.exitCode, run.output).toBe(0);
    expect(idOf("dev-w03")).toBe(clone.id);
    // Its first-contact key goes with the serial that it was cloned for.
    const { serial } = (await project.outputs()).roster.nodes.find(({ name }) => name === "dev-w03");
    expect(`${serial}.1`).toBe(clone.settings.replaceTrigger);
    expect((await project.preview()).changes).toEqual([]);
  });

  test("a lost clone whose edit has been taken back is removed, not left running", async () => {
    await loseClone(5, "dev-w04");
    project.configure({ cluster: { nodes: 4 } });
    const run = await project.drover("up", "--yes");
    expect(run.exitCode, run.output).toBe(0);
    expect(project.vcenter.machines.all()).toHaveLength(4);
  });

  test("with .bak empty too, the last run's copy is put back, and an empty lock is no bar", async () => {
    for (const file of [stateFile, `${stateFile}.bak`]) writeFileSync(file, "");
    writeFileSync(join(disk.folder, ".pulumi/locks/organization/drover/dev/cut-short.json"), "");
    const run = await project.drover("up", "--yes");
    expect([run.exitCode, run.done], run.output).toEqual([0, []]);
    expect(run.output).toMatch(/is empty\..*Putting back .*history/);
  });

  test("under TMPDIR is named before a run, and after one that it has stopped", async () => {
    const fill = "cat /dev/zero > /mnt/filler";
    // From a namespace of its own, the command could not reach the other tests' disk.
    const own = await Project.create({ cluster: { hooks: { beforeUp: `${fill} || true` } } });
    onTestFinished(() => own.dispose());
    for (const first of [fill, "true"]) {
      const command = ["unshare", ...besideSmallDisk(`${first}; TMPDIR=/mnt drover up --yes`)];
      const { exitCode, all } = await start(own, command);
      expect([exitCode, all]).toEqual([
        1,
        expect.stringContaining("The disk that holds TMPDIR (/mnt) is full."),
      ]);
      expect(all.includes("Applying"), all).toBe(first !== fill);
    }
  });
});
