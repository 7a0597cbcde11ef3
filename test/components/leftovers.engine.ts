import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { ensurePrograms } from "../../src/lab/programs.js";
import { Project } from "../support/engine.js";
import { describeUnless, missingPrograms } from "../support/needs.js";

const PROVIDER = "pulumi-resource-kubernetes";

/** The names of the files below the project's TMPDIR that hold the text. */
function holders({ folder }: Project, text: string): string[] {
  return readdirSync(join(folder, "tmp"), { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile() && readFileSync(join(entry.parentPath, entry.name)).includes(text))
    .map(({ name }) => name);
}

describeUnless(await missingPrograms("pulumi", PROVIDER), "what a run leaves in TMPDIR", () => {
  test("a failed up leaves of its briefing only how to reach the cluster", async () => {
    const env = { proxy: { https: "http://me:hunter2@proxy.example.com" } };
    const project = await Project.create({ env });
    onTestFinished(() => project.dispose());
    project.stepFaults({ step: "trust", mode: "hang" });
    const run = project.failingUp();
    await vi.waitFor(() => expect(holders(project, "hunter2")).toHaveLength(1), { timeout: 120_000 });
    project.stepFaults({ step: "trust", mode: "fail" });
    await run;
    expect(holders(project, "hunter2")).toEqual([]);
    expect(holders(project, "dev.lab.test")).toHaveLength(1);
  });

  // The stand-in step's kubeconfig names a closed port, so the real provider starts and then fails.
  test("the real provider's copies of the kubeconfig go, and those of another cluster stay", async () => {
    const programs = { [PROVIDER]: [join(await ensurePrograms([PROVIDER]), PROVIDER)] };
    const project = await Project.create({ programs });
    onTestFinished(() => project.dispose());
    const copies = () => holders(project, "token: stand-in");
    writeFileSync(join(project.folder, "tmp/kubeconfig1"), "server: https://other.test\ntoken: stand-in");
    project.stepFaults({ step: "trust", node: "dev-w01", mode: "hang" });
    const run = project.failingUp();
    await vi.waitFor(() => expect(copies()).toHaveLength(2), { timeout: 120_000 });
    project.stepFaults();
    await run;
    expect(copies()).toEqual(["kubeconfig1"]);

    await project.pulumi("preview");
    expect(copies()).toEqual(["kubeconfig1"]);
  });
});
