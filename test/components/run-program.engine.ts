import { expect, onTestFinished, test } from "vitest";
import { Project } from "../support/engine.js";
import { describeUnless, missingPrograms } from "../support/needs.js";

describeUnless(await missingPrograms("pulumi"), "`--run-program`", () => {
  test.for(["half-built", "whole"])(
    "refreshes and destroys a %s cluster, and runs no step for that",
    async (state) => {
      const project = await Project.create();
      onTestFinished(() => project.dispose());
      if (state === "half-built") project.stepFaults({ step: "registration", node: "dev-m01", mode: "fail" });
      await (state === "whole" ? project.up() : project.failingUp());
      project.stepFaults();
      project.configure({ cluster: { nodes: 4 } });
      const before = (await project.preview()).changes;

      expect((await project.refresh("--run-program")).done).toEqual([]);
      expect((await project.preview()).changes, "a refresh leaves the next run as it was").toEqual(before);
      const { done } = await project.destroy("--run-program");
      expect(done.filter((line) => !/^(delete dev-|volumes)/.test(line))).toEqual([]);
      expect([project.vcenter.machines.all(), await project.resources()]).toEqual([[], []]);
    },
  );
});
