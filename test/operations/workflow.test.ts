import { readFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { expect, test } from "vitest";
import { obtain } from "../../src/lab/supply/obtain.js";
import { messageOf } from "../../src/model/errors.js";
import { describeUnless } from "../support/needs.js";

const recipe = {
  name: "actionlint",
  registries: { conda: { packages: ["actionlint=1.7.12"], programs: ["actionlint"] } },
};

describeUnless(await obtain(recipe).then(() => undefined, messageOf), "the example workflow", () => {
  test("passes actionlint, which does find a fault put into it", async () => {
    const actionlint = join(await obtain(recipe), "actionlint");
    const lint = (input: string) => execa(actionlint, ["-"], { input, reject: false });
    const workflow = readFileSync("examples/plan-workflow.yml", "utf8");
    expect(await lint(workflow)).toMatchObject({ exitCode: 0, stdout: "" });
    expect((await lint(workflow.replace("runs-on", "run-on"))).exitCode).toBe(1);
  });
});
