import { cpSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { stringify } from "yaml";
import { start } from "../cli/support.js";
import { ENVIRONMENT, Project, type ProjectOptions } from "../support/engine.js";
import { doneOf } from "../support/engine-run.js";
import { describeUnless, missingPrograms } from "../support/needs.js";

const EXAMPLES = join(import.meta.dirname, "../../examples");

async function projectWithSite(options?: ProjectOptions) {
  const project = await Project.create(options);
  onTestFinished(() => project.dispose());
  mkdirSync(join(project.folder, "environments"));
  writeFileSync(
    join(project.folder, "environments/main.yaml"),
    stringify({ ...ENVIRONMENT, vaultAddress: project.vault.address }),
  );
  return project;
}

/** Runs an example in a folder that is no Pulumi project. */
function runExample(project: Project, name: string, ...args: string[]) {
  rmSync(join(project.folder, "Pulumi.yaml"), { force: true });
  cpSync(join(EXAMPLES, name), join(project.folder, name));
  return start(project, [process.execPath, name, ...args]);
}

describeUnless(await missingPrograms("pulumi"), "the examples", () => {
  test("a throwaway cluster is made from an object, used and destroyed, and leaves no file", async () => {
    const project = await projectWithSite();
    const run = await runExample(project, "throwaway.mjs", "job7", "sh", "-c", 'cat "$KUBECONFIG"; exit 7');
    expect(run.exitCode, run.all).toBe(7);
    expect(run.stdout).toContain("current-context");
    expect(run.stderr).toMatch(/job7-w02 cloning[\s\S]*job7-w02 gone/);
    expect(doneOf(project.vcenter.journal()).filter((line) => line.startsWith("delete job7-"))).toHaveLength(
      3,
    );
    expect(readdirSync(project.folder).filter((name) => name.includes("job7"))).toEqual([]);
    expect(readdirSync(join(project.folder, "tmp")).filter((name) => name.startsWith("drover-run"))).toEqual(
      [],
    );
  });

  test("a scheduled scale edits a lone stack file, whose cluster is not taken for a throwaway", async () => {
    const project = await projectWithSite();
    await project.up();
    const run = await runExample(project, "scheduled-scale.mjs", "Pulumi.dev.yaml", "3", "3");
    expect(run.stdout, run.all).toBe("create dev-w03");
    expect(readFileSync(project.stackFile, "utf8")).toContain("nodes: 4");

    const clash = await runExample(project, "throwaway.mjs", "dev", "true");
    expect(clash.stderr).toContain("holds a cluster already");
    expect(doneOf(project.vcenter.journal()).join()).not.toContain("delete");
  });

  test("a script whose scale is stopped goes on from the error alone", async () => {
    const project = await projectWithSite();
    writeFileSync(
      join(project.folder, "resume.mjs"),
      `import { outputs, scale, up } from "drover/automation";
      const target = { stack: "job", config: { env: "main", cluster: { name: "job", masters: 1, nodes: 3 } } };
      console.log(await outputs(target).catch(({ code }) => code));
      await up(target);
      const stop = new AbortController();
      const onEvent = ({ phase }) => phase === "cloning" && stop.abort();
      const error = await scale(target, "worker", 3, { onEvent, signal: stop.signal }).catch((error) => error);
      console.log(error.code, (await up({ ...target, config: error.config })).review.risk !== "high");`,
    );
    const run = await start(project, [process.execPath, "resume.mjs"]);
    expect(run.stdout, run.all).toBe("no-such-stack\ncancelled true");
    const done = doneOf(project.vcenter.journal());
    // A clone that was never trusted is made again. No other node is deleted, and this one ends as a member.
    expect(done.filter((line) => line.startsWith("delete") && line !== "delete job-w03")).toEqual([]);
    expect(done.findLast((line) => line.endsWith(" job-w03"))).toBe("registration job-w03");
  });

  test("a program of one's own deploys its workload once the cluster is whole", async () => {
    const project = await projectWithSite({
      program: readFileSync(join(EXAMPLES, "own-program/index.js"), "utf8"),
    });
    const order = (await project.up()).steps.map(({ name }) => name);
    expect(order.indexOf("members")).toBeGreaterThan(0);
    expect(order.indexOf("web")).toBeGreaterThan(order.indexOf("members"));
  });
});
