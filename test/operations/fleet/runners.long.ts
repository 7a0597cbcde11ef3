import { cpSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { messageOf } from "../../../src/model/errors.js";
import { start } from "../../cli/support.js";
import { postgres } from "../../clients/storage/servers.js";
import { Project } from "../../support/engine.js";
import { describeUnless, missingPrograms } from "../../support/needs.js";
import { addLightProject, byName, writeFiles } from "./support.js";

const obstacle = (await missingPrograms("pulumi")) ?? (await postgres().then(() => undefined, messageOf));

describeUnless(obstacle, "two runners on one PostgreSQL backend", () => {
  test("apply each of 20 stacks exactly once, and after its dependency", async () => {
    const server = await (await postgres())();
    onTestFinished(() => server.stop());
    const project = await Project.create();
    onTestFinished(() => project.dispose());
    const runs = addLightProject(project);
    const names = Array.from({ length: 20 }, (_, place) => `s${place}`);
    const parentOf = (name: string) => names[names.indexOf(name) - 8];
    // Each runner has a checkout of its own.
    cpSync(join(project.folder, "light"), join(project.folder, "copy"), { recursive: true });
    for (const dir of ["light", "copy"]) {
      const entry = (name: string) => ({
        dir,
        config: parentOf(name) && { word: { fromStack: parentOf(name), output: "hidden" } },
      });
      writeFiles(project.folder, {
        [`${dir}.yaml`]: {
          name: "twenty",
          stacks: Object.fromEntries(names.map((name) => [name, entry(name)])),
        },
      });
    }
    const env = { ...project.variables, PULUMI_BACKEND_URL: server.url("postgres") };
    const drover = (runner: string, ...args: string[]) =>
      start(project, ["drover", ...args], { env: { ...env, RUNNER: runner } });
    expect((await start(project, ["pulumi", "stack", "ls"], { env })).exitCode).toBe(0);

    const both = await Promise.all(
      ["light", "copy"].map((dir) =>
        drover(dir, "fleet", "up", "-f", `${dir}.yaml`, "--yes", "--parallel=2", "--retries=0"),
      ),
    );
    for (const { exitCode, all } of both) expect(exitCode, all).toBe(0);
    const applied = runs();
    expect(applied.map(({ stack }) => stack).sort()).toEqual(names.toSorted());
    expect(new Set(applied.map(({ runner }) => runner))).toEqual(new Set(["light", "copy"]));
    for (const { stack, word } of applied)
      expect(word).toBe(parentOf(stack) && `hush of ${parentOf(stack)}\n`);
    const { stdout } = await drover("", "fleet", "status", "-f", "copy.yaml", "--json");
    expect(Object.values(byName(stdout, "generation"))).toEqual(names.map(() => 1));
    expect(Object.values(byName(stdout, "status"))).toEqual(names.map(() => "completed"));
  });
});
