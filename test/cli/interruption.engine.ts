import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, beforeAll, expect, test } from "vitest";
import { Project } from "../support/engine.js";
import { doneOf } from "../support/engine-run.js";
import { describeUnless, missingPrograms } from "../support/needs.js";
import { lockFiles, start, until } from "./support.js";

describeUnless(await missingPrograms("pulumi"), "a run that is cut short", () => {
  let project: Project;
  const began = (action: string, name: string) => () =>
    project.vcenter.journal().some((entry) => entry.action === action && entry.name === name);
  const stateText = () => readFileSync(`${project.folder}/state/.pulumi/stacks/drover/dev.json`, "utf8");

  beforeAll(async () => {
    project = await Project.create();
  });
  afterAll(() => project.dispose());

  test("Ctrl-C finishes the step that has begun, and leaves no lock and nothing pending", async () => {
    project.stepFaults({ step: "registration", node: "dev-m01", mode: "hang" });
    const run = start(project, ["drover", "up", "--yes"]);
    let said = "";
    run.stderr.on("data", (chunk) => {
      said += chunk;
    });
    await until(began("registration", "dev-m01"));
    // A terminal signals the whole foreground group.
    process.kill(-Number(run.pid), "SIGINT");
    await until(() => said.includes("Stopping"));
    // An engine that was interrupted would kill the step in this time.
    await sleep(2000);
    project.stepFaults();

    expect((await run).exitCode).toBe(1);
    expect(said).toContain("Stopped on request");
    expect(doneOf(project.vcenter.journal())).toContain("registration dev-m01");
    expect(lockFiles(project)).toEqual([]);
    expect(stateText()).not.toContain("pending_operations");
    expect(began("registration", "dev-w01")()).toBe(false);
  });

  test("after a kill in mid-clone, up takes the VM in and converges", async () => {
    project.configure({ cluster: { nodes: 4 } });
    project.vcenter.injectFault({ action: "clone", name: "dev-w03", mode: "hang" });
    const killed = start(project, ["drover", "up", "--yes"]);
    await until(() => project.vcenter.machines.named("dev-w03") !== undefined);
    const engine = JSON.parse(readFileSync(lockFiles(project)[0], "utf8")).pid;
    const machine = project.vcenter.machines.named("dev-w03").id;
    killed.kill("SIGKILL");
    process.kill(engine, "SIGKILL");
    await killed;
    project.vcenter.clearFaults();
    expect(stateText()).toContain("pending_operations");

    const run = await project.drover("up", "--yes");
    expect(run.exitCode, run.output).toBe(0);
    expect(run.output).toContain("that run is dead");
    const saved = /Its export is saved as (\S+)/.exec(run.output)?.[1] ?? "";
    expect(readFileSync(saved, "utf8")).toMatch(/"ciphertext".*"pending_operations"/);
    expect(readFileSync(saved, "utf8")).not.toContain('"plaintext"');
    expect(run.done).toContain("registration dev-w03");
    expect(project.vcenter.machines.named("dev-w03").id).toBe(machine);
    expect((await project.preview()).changes).toEqual([]);
  });

  test("a VM that was deleted out of band is reviewed as a replacement, and up clones it anew", async () => {
    await project.vcenter.deleteMachine("dev-w02");
    const refused = await project.drover("up", "--yes", "--max-risk=low");
    expect(refused.output).toMatch(/dev-w02.*its VM is gone/s);
    expect([refused.exitCode, refused.done]).toEqual([2, []]);
    expect(stateText()).toContain("VirtualMachine::dev-w02");

    const run = await project.drover("up", "--yes");
    expect(run.exitCode, run.output).toBe(0);
    const done = run.done.filter((line) => line.endsWith("dev-w02"));
    expect(done.slice(0, 2)).toEqual(["drain dev-w02", "clone dev-w02"]);
    expect(done.at(-1)).toBe("registration dev-w02");
    expect((await project.preview()).changes).toEqual([]);
  });
});
