import { expect, onTestFinished, test } from "vitest";
import { Project } from "../support/engine.js";
import { describeUnless, missingPrograms } from "../support/needs.js";

describeUnless(await missingPrograms("pulumi"), "with bootstrap: none, where no API knows of volumes", () => {
  test("drover up has a disk that someone attached detached before its VM goes", async () => {
    const project = await Project.create({ cluster: { bootstrap: "none", nodes: 4, endpoint: undefined } });
    onTestFinished(() => project.dispose());
    await project.up();
    project.vcenter.attachDisk("dev-w03");
    const { done, output } = await project.drover("scale", "worker", "2", "--yes");
    expect(done, output).toEqual(["detach dev-w03", "delete dev-w03"]);
  });
});
