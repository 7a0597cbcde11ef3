import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { expect, onTestFinished, test } from "vitest";
import type { Member } from "../../../src/operations/fleet/file.js";
import { fingerprintOf } from "../../../src/operations/fleet/fingerprint.js";
import { Project } from "../../support/engine.js";
import { describeUnless, missingPrograms } from "../../support/needs.js";
import { addLightProject, byName, writeFiles } from "./support.js";

describeUnless(await missingPrograms("pulumi"), "drover fleet", () => {
  test("stacks of any project come up in order, run only when they change, and go in reverse", async () => {
    const project = await Project.create();
    onTestFinished(() => project.dispose());
    const runs = addLightProject(project);
    const fleet = (...args: string[]) => project.drover("fleet", ...args, "--json");
    const config = {
      word: { fromStack: "base", output: "hidden" },
      more: { from: { fromStack: "base", output: "plain" }, no: "no" },
    };
    const stacks = { top: { dir: "light", config }, base: { dir: "light" } };
    writeFiles(project.folder, {
      "fleet.yaml": { stacks: { ...stacks, side: { dir: "light" } } },
      "fail-base": "",
    });

    expect(await fleet("up")).toMatchObject({ exitCode: 2, output: expect.stringContaining("--yes") });
    expect(byName((await fleet("preview", "top")).stdout, "outcome")).toEqual({
      base: "previewed",
      top: "waiting",
    });

    const failed = await fleet("up", "--yes", "--retries=1", "--backoff=0");
    expect(byName(failed.stdout, "outcome")).toEqual({ base: "failed", top: "waiting", side: "applied" });
    expect(failed.exitCode).toBe(1);
    expect(
      runs()
        .map(({ stack }) => stack)
        .sort(),
    ).toEqual(["base", "base", "side"]);
    expect(JSON.parse((await fleet("status")).stdout)).toMatchObject([
      { status: "waiting", generation: 0, message: "for the dependency base" },
      { status: "failed", generation: 1, message: expect.stringContaining("base was told to fail") },
      { status: "completed", generation: 1, finishedAt: expect.any(String) },
    ]);

    rmSync(join(project.folder, "fail-base"));
    const mended = await fleet("up", "--yes");
    expect(byName(mended.stdout, "outcome")).toEqual({ base: "applied", top: "applied", side: "unchanged" });
    expect(runs()).toMatchObject([
      { stack: "base" },
      { stack: "top", word: "hush of base\n", secret: true, more: { from: "from base", no: "no" } },
    ]);
    const leaks = await execa("grep", ["-rl", "hush of base", project.folder], { reject: false });
    expect([leaks.stdout, leaks.exitCode, mended.output.includes("hush")]).toEqual(["", 1, false]);
    expect(readFileSync(join(project.folder, "light/Pulumi.top.yaml"), "utf8")).not.toContain("word");

    // The digest of a secret input is encrypted, also in a record that release 0.1.0 wrote without.
    const records = join(project.folder, "state/.pulumi/drover/fleets");
    const recordFile = (await execa("grep", ["-rl", '"stack": *"top"', records])).stdout;
    const record = JSON.parse(readFileSync(recordFile, "utf8"));
    const secretInputs = {
      config: { ...config, word: { secure: 0 }, more: { from: "from base", no: "no" } },
      secrets: ["hush of base\n"],
    };
    const member = { id: "light/top", sources: [] } as unknown as Member;
    const { inputs } = await fingerprintOf(member, "", undefined, secretInputs);
    expect(JSON.stringify(record)).not.toContain(inputs);
    expect(byName((await fleet("preview", "top")).stdout, "outcome")).toMatchObject({ top: "unchanged" });
    writeFileSync(recordFile, JSON.stringify({ ...record, applied: { ...record.applied, inputs } }));

    writeFiles(project.folder, { "fleet.yaml": { stacks } });
    expect(byName((await fleet("up", "--yes")).stdout, "outcome")).toEqual({
      base: "unchanged",
      top: "unchanged",
      side: "dropped",
    });
    expect(runs()).toEqual([]);
    expect(readFileSync(recordFile, "utf8")).not.toContain(inputs);
    expect(await fleet("up", "--yes", "--prune", "--max-risk=low")).toMatchObject({
      exitCode: 2,
      output: expect.stringContaining("pruning destroys light/side"),
    });
    const gate = await project.drover("fleet", "preview", "base", "--prune", "--markdown", "--fail-on=high");
    expect([gate.exitCode, gate.stdout]).toEqual([
      2,
      expect.stringContaining("| side | previewed | it is pruned"),
    ]);
    const pruned = await fleet("up", "base", "--yes", "--prune", "--refresh");
    expect(byName(pruned.stdout, "outcome")).toEqual({ base: "applied", side: "deleted" });

    // The outputs are as before, so only the new life of `base` can make `top` run.
    runs();
    expect((await project.pulumi("destroy", "--yes", "--cwd=light", "--stack=base")).exitCode).toBe(0);
    const rebuilt = await fleet("up", "--yes");
    expect(rebuilt.output).toContain("light/base was made anew or restored");
    // The program runs for the refresh, and again for the update.
    expect(runs().map(({ stack }) => stack)).toEqual(["base", "top", "top"]);
    expect(byName((await fleet("preview")).stdout, "outcome")).toEqual({
      base: "unchanged",
      top: "unchanged",
    });

    expect(await fleet("destroy", "base", "--yes")).toMatchObject({
      exitCode: 2,
      output: expect.stringContaining("while top depends on it"),
    });
    expect((await fleet("destroy", "--yes")).exitCode).toBe(0);
    const [top, base, ...others] = JSON.parse((await fleet("status")).stdout);
    expect([top.status, base.status, others]).toEqual(["deleted", "deleted", []]);
    expect(Date.parse(base.startedAt)).toBeGreaterThanOrEqual(Date.parse(top.finishedAt));
    for (const stack of ["top", "base", "side"]) {
      const { stdout } = await project.pulumi("stack", "export", "--stack", `organization/light/${stack}`);
      expect(JSON.parse(stdout).deployment.resources ?? []).toEqual([]);
    }
  });
});
