import { afterAll, beforeAll, expect, test } from "vitest";
import { Project } from "../support/engine.js";
import { describeUnless, missingPrograms } from "../support/needs.js";

describeUnless(await missingPrograms("pulumi"), "the masters' anti-affinity rule after a setback", () => {
  let project: Project;
  beforeAll(async () => {
    project = await Project.create({ cluster: { masters: 3, nodes: 4 } });
    await project.up();
  });
  afterAll(() => project.dispose());

  async function failClone(request: number) {
    project.configure({ cluster: { replace: { "dev-m01": request } } });
    project.vcenter.injectFault({ action: "clone", name: "dev-m01", mode: "fail" });
    await project.failingUp();
    project.vcenter.clearFaults();
    expect(project.vcenter.rules.all()).toEqual([]);
  }

  async function expectInPlace() {
    const { rules, machines } = project.vcenter;
    const names = (ids) => ids.map((id) => machines.withId(id).name).sort();
    expect(rules.all().map((rule) => names(rule.virtualMachineIds))).toEqual([["dev-m01", "dev-m03"]]);
    expect((await project.preview()).changes).toEqual([]);
  }

  test("plain pulumi up does not delete it again when the run that deleted it has failed", async () => {
    await failClone(1);
    project.configure({ cluster: { replace: { "dev-m01": 1, "dev-m03": 1 } } });
    const { done } = await project.up();
    expect(done.filter((line) => line.includes("-rule "))).toEqual([expect.stringMatching(/^create-rule /)]);
    await expectInPlace();
  });

  test("it comes back with the old file, and goes first again for the next replacement", async () => {
    project.configure({ cluster: { replace: { "dev-m01": 2 } } });
    project.stepFaults({ step: "drain", node: "dev-m01", mode: "fail" });
    await project.failingUp();
    project.stepFaults();
    project.configure({ cluster: { replace: undefined } });
    await project.up();
    await expectInPlace();
    project.configure({ cluster: { replace: { "dev-m01": 3 } } });
    const { done } = await project.up();
    expect(done.flatMap((line) => /^(\w+-rule|delete|clone) /.exec(line)?.[1] ?? [])).toEqual([
      "delete-rule",
      "delete",
      "clone",
      "create-rule",
    ]);
  });

  test("up makes it again when it has vanished with one of its VMs", async () => {
    await project.vcenter.deleteMachine("dev-m03");
    project.vcenter.rules.remove(project.vcenter.rules.all()[0]);
    const run = await project.drover("up", "--yes");
    expect(run.exitCode, run.output).toBe(0);
    await expectInPlace();
  });
});
