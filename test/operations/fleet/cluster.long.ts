import { readFileSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { Project } from "../../support/engine.js";
import { describeUnless, missingPrograms } from "../../support/needs.js";
import { writeFiles } from "./support.js";

describeUnless(await missingPrograms("pulumi"), "drover fleet", () => {
  test("a cluster in a fleet keeps drover's checks, risk limit and hooks", async () => {
    const project = await Project.create({ cluster: { hooks: { afterDestroy: "echo swept" } } });
    onTestFinished(() => project.dispose());
    const before = readFileSync(project.stackFile, "utf8");
    const fleet = (cluster: object, ...args: string[]) => {
      writeFiles(project.folder, { "fleet.yaml": { stacks: { dev: { dir: ".", config: { cluster } } } } });
      return project.drover("fleet", ...args, "--yes");
    };
    const bad = await fleet({ nodes: 2 }, "up");
    expect(bad.stdout).toMatch(/Pulumi.dev.yaml or \S+fleet.yaml: cluster.nodes: a cluster has at least 3/);
    expect(bad.output).not.toContain("retry");
    expect((await fleet({ nodes: 4 }, "up")).done).toContain("registration dev-w03");
    expect(await fleet({ nodes: 3 }, "up", "--max-risk=low")).toMatchObject({
      exitCode: 1,
      done: [],
      stdout: expect.stringContaining("at most low"),
    });
    const destroyed = await fleet({ nodes: 4 }, "destroy");
    expect(destroyed.done).toContain("delete dev-w03");
    expect(destroyed.output).toContain("swept");
    expect(readFileSync(project.stackFile, "utf8")).toBe(before);
  });
});
