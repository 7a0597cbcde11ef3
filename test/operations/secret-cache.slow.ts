import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { Project } from "../support/engine.js";
import { describeUnless, missingPrograms } from "../support/needs.js";

const PROGRAM = `
import { writeFileSync } from "node:fs";
export * from "drover/program";
writeFileSync("cache-disabled", process.env.PULUMI_DISABLE_SECRET_CACHE ?? "unset");
`;

describeUnless(await missingPrograms("pulumi"), "the engine's cache of secrets", () => {
  test("is off in a verb's run on the backend that Pulumi is logged in to, unless the user has set it", async () => {
    const project = await Project.create({ program: PROGRAM });
    onTestFinished(() => project.dispose());
    await project.pulumi("login", project.variables.PULUMI_BACKEND_URL);
    delete project.variables.PULUMI_BACKEND_URL;
    const settingInUp = async (nodes) => {
      project.configure({ cluster: { nodes } });
      const { exitCode, output } = await project.drover("up", "--yes");
      expect(exitCode, output).toBe(0);
      return readFileSync(join(project.folder, "cache-disabled"), "utf8");
    };
    expect(await settingInUp(3)).toBe("true");
    project.variables.PULUMI_DISABLE_SECRET_CACHE = "false";
    expect(await settingInUp(4)).toBe("false");
  });
});
