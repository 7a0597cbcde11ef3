import { expect, onTestFinished, test } from "vitest";
import { Project } from "../support/engine.js";
import { describeUnless, missingPrograms } from "../support/needs.js";

describeUnless(await missingPrograms("pulumi"), "with bootstrap: none, where no API knows of volumes", () => {
  test("drover up has a disk that someone attached detached before its VM goes", async () => {
    const project = await Project.create({ cluster: { bootstrap: "none", nodes: 2, endpoint: undefined } });
    onTestFinished(() => project.dispose());
    await project.up();
    project.vcenter.attachDisk("dev-w01");
    const { done, output } = await project.drover("scale", "worker", "0", "--yes");
    expect(done, output).toEqual(["detach dev-w01", "delete dev-w01"]);
  });
});
