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

  async function expectConverges() {
    const run = await project.drover("up", "--yes");
    expect(run.exitCode, run.output).toBe(0);
    expect(run.output).not.toContain("`drover up`");
    const { rules, machines } = project.vcenter;
    const names = (ids) => ids.map((id) => machines.withId(id).name).sort();
    expect(rules.all().map((rule) => names(rule.virtualMachineIds))).toEqual([["dev-m01", "dev-m03"]]);
    expect((await project.preview()).changes).toEqual([]);
  }

  test("up does not delete it again when the run that deleted it has failed", async () => {
    project.configure({ cluster: { replace: { "dev-m01": 1 } } });
    project.vcenter.injectFault({ action: "clone", name: "dev-m01", mode: "fail" });
    await project.failingUp();
    project.vcenter.clearFaults();
    expect(project.vcenter.rules.all()).toEqual([]);
    const plain = await project.failingUp();
    expect(plain.output).toMatch(/no rule domain/);
    expect(plain.output).toMatch(/anti-affinity rule.*`drover up`/);
    await expectConverges();
    const stored = (await project.resources()).filter(({ type }) => type.endsWith("Rule"));
    expect(stored.map((rule) => rule.retainOnDelete ?? false)).toEqual([false]);
  });

  test("up makes it again when it has vanished with one of its VMs", async () => {
    await project.vcenter.deleteMachine("dev-m03");
    project.vcenter.rules.remove(project.vcenter.rules.all()[0]);
    await expectConverges();
  });
});
