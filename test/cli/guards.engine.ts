import { once } from "node:events";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { parse } from "yaml";
import { findOnPath } from "../../src/lab/shell.js";
import { Project } from "../support/engine.js";
import { describeUnless, missingPrograms } from "../support/needs.js";
import { lockFiles, lockFolder, onTerminal, start } from "./support.js";

describeUnless(await missingPrograms("pulumi"), "what stands between an edit and the cluster", () => {
  let project: Project;
  const stackFile = () => readFileSync(project.stackFile, "utf8");

  async function refused(reason: string | RegExp, ...args: string[]) {
    const before = stackFile();
    const run = await project.drover(...args, "-s", "dev");
    expect(run.output).toMatch(reason);
    expect([run.exitCode, run.done, stackFile()]).toEqual([2, [], before]);
    return run;
  }

  beforeAll(async () => {
    project = await Project.create({
      cluster: { nodes: 4, protect: false, cloudInit: { runcmd: ["echo hunter2"] } },
    });
    await project.up();
  });
  afterAll(() => project.dispose());

  test("with no terminal it needs --yes", () => refused("Add --yes", "scale", "worker", "4"));

  test("--max-risk caps --yes", () =>
    refused("the risk is medium, and at most low", "remove", "dev-w01", "--yes", "--max-risk", "low"));

  test("high risk is not applied without the cluster's name, and NO_COLOR is kept on a terminal", async () => {
    const { exitCode, screen } = await onTerminal(project, ["destroy"], "Type the cluster's name", "yes\r");
    expect([exitCode, project.vcenter.journal().some(({ action }) => action === "delete")]).toEqual([
      2,
      false,
    ]);
    expect(screen).toContain("dev: high risk (destroy): delete 4 nodes");
    expect(screen).not.toContain("\u001b[31m");
  });

  test("a failing hook before the run stops it, and the edit is not made", async () => {
    project.configure({ cluster: { hooks: { beforeUp: "echo IPAM is down; exit 3" } } });
    const before = stackFile();
    const run = await project.drover("scale", "worker", "4", "--yes");
    expect([run.exitCode, run.done, stackFile()]).toEqual([1, [], before]);
    expect(run.output).toMatch(/beforeUp: IPAM is down[\s\S]*the hook beforeUp failed with exit code 3/);
    project.configure({ cluster: { hooks: undefined } });
  });

  test("a saved review is applied only while config and state stand", async () => {
    project.configure({ cluster: { nodes: 5 } });
    const saved = await project.drover(
      "preview",
      "--save",
      "review.json",
      "--markdown",
      "--fail-on",
      "medium",
    );
    expect(saved.stdout).toContain("| dev-w04 | create | low |");

    project.configure({ cluster: { nodes: 6 } });
    await refused(
      /config has changed since the review\s+The run would now also create dev-w05/,
      "up",
      "--yes",
      "--plan",
      "review.json",
    );

    project.configure({ cluster: { nodes: 5 } });
    const { exitCode, screen } = await onTerminal(
      project,
      ["up", "--plan", "review.json"],
      "Apply these",
      "y",
      { NO_COLOR: "" },
    );
    expect(exitCode, screen).toBe(0);
    expect(screen).toContain("\u001b[32mlow");
    expect(screen).toMatch(/dev-w04 cloning \(0:0\d\)/);

    await refused(
      /state has changed since the review\s+1 run.* between.\s+New are dev-w04/,
      "up",
      "--yes",
      "--plan",
      "review.json",
    );
  });

  test("--refresh reports a VM that has vanished, and up makes it again", async () => {
    await project.vcenter.deleteMachine("dev-w02");
    const preview = await refused("--fail-on is medium", "preview", "--refresh", "--fail-on", "medium");
    expect(preview.stdout).toContain("dev-w02 (VirtualMachine) is gone");
    expect(preview.stdout).toMatch(/dev-w02 +replace +medium/);

    const run = await project.drover("up", "--refresh", "--yes", "--json");
    expect(JSON.parse(run.stdout)).toMatchObject({
      drift: [{ node: "dev-w02", gone: true }],
      changes: [{ node: "dev-w02", action: "replace" }],
    });
    expect(run.done).toContain("clone dev-w02");
  });

  test("another machine's lock is reported with holder and age, and unlock clears it after asking", async () => {
    const timestamp = new Date(Date.now() - 3 * 3600_000);
    mkdirSync(lockFolder(project), { recursive: true });
    writeFileSync(
      join(lockFolder(project), "held.json"),
      JSON.stringify({ pid: 41, username: "ci", hostname: "runner-7", timestamp }),
    );
    await refused("locked by ci@runner-7 (pid 41) for 3 h", "scale", "worker", "9", "--yes");
    await refused("Add --yes", "unlock");
    expect(lockFiles(project)).toHaveLength(1);
    const waiting = start(project, ["drover", "destroy", "--wait-for-lock", "200"]);
    const [said] = await once(waiting.stderr, "data");
    expect(String(said)).toContain("Waiting: stack dev is locked by ci@runner-7");
    expect((await project.drover("unlock", "--yes")).stdout).toContain("Cleared the lock of ci@runner-7");
    expect((await waiting).all, "it has got as far as its question").toContain("Add --yes");
    expect(lockFiles(project)).toEqual([]);
  });

  test("on a stand-in for Pulumi Cloud, a colleague's running update is not taken for a killed one", async () => {
    // Cloud has no locks to read, and lists the update instead. All else goes to the real engine and the files.
    const real = findOnPath("pulumi", project.variables.PATH);
    const cloud = join(project.folder, "cloud");
    mkdirSync(cloud);
    const script = `#!/bin/sh
      [ "$1 $2" = "stack ls" ] && exec echo '[{"name": "team/dev", "updateInProgress": true}]'
      PULUMI_BACKEND_URL=${project.variables.PULUMI_BACKEND_URL} exec ${real} "$@"`;
    writeFileSync(join(cloud, "pulumi"), script, { mode: 0o755 });
    const env = {
      ...project.variables,
      PATH: `${cloud}:${project.variables.PATH}`,
      PULUMI_BACKEND_URL: "https://127.0.0.1:1",
    };
    const { exitCode, all } = await start(project, ["drover", "up", "--yes", "-s", "dev"], { env });
    expect([exitCode, all]).toEqual([2, expect.stringContaining("is locked by another update")]);
  });

  test("config show and output need no checkout, and hide secrets", async () => {
    const elsewhere = { cwd: "/" };
    const [config, all, one] = await Promise.all(
      [
        ["config", "show"],
        ["output", "--json"],
        ["output", "nodes"],
      ].map((args) => start(project, ["drover", ...args, "-s", "dev"], elsewhere)),
    );
    expect(parse(config.stdout)).toMatchObject({ cluster: { name: "dev" }, env: { datacenter: "Lab DC" } });
    expect(config.stdout).not.toContain("hunter2");
    expect(JSON.parse(all.stdout)).toMatchObject({
      kubeconfig: "[secret]",
      masters: ["dev-m01.lab.test"],
      roster: { format: 2 },
    });
    expect(one.stdout).toBe("5");
    expect((await project.drover("kubeconfig", "-s", "dev")).stdout).toContain("current-context");
  });

  test("a protected cluster is not destroyed", async () => {
    project.configure({ cluster: { protect: true } });
    await refused("the cluster dev is protected", "destroy", "--yes");
    project.configure({ cluster: { protect: false } });
  });

  test("a stack that a newer drover wrote is not destroyed", async () => {
    const state = join(project.folder, "state/.pulumi/stacks/drover/dev.json");
    writeFileSync(state, readFileSync(state, "utf8").replace(/"format": ?2\b/g, '"format": 99'));
    await refused(/newer/, "destroy", "--yes");
  });
});
