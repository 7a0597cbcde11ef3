import { beforeAll, expect, test } from "vitest";
import { CLUSTER, Project } from "../support/engine.js";
import { describeUnless, missingPrograms } from "../support/needs.js";

const BASE = { ...CLUSTER, kubernetesVersion: "1.35.12", worker: undefined, renew: undefined };

describeUnless(await missingPrograms("pulumi"), "`pulumi preview --diff` on three nodes", () => {
  let project: Project;
  let created: string;
  // The engine warns that the lab's plugins come from PATH, and of their versions. A user's do not.
  const linesOf = (text: string) =>
    text
      .split("\n")
      .filter((line) => line.trim() && !/^warning: (using \S+ from \$PATH|resource plugin )/.test(line));
  async function diff(cluster: object, ...flags: string[]) {
    project.configure({ cluster: { ...BASE, ...cluster } });
    const run = await project.preview("--diff", ...flags);
    return { ...run, lines: linesOf(run.output).length };
  }

  beforeAll(async () => {
    project = await Project.create({ cluster: BASE });
    created = (await project.up()).output;
    return () => project.dispose();
  });

  test("the outputs at the end of an up leave the roster one line", () => {
    expect(linesOf(created.slice(created.indexOf("Outputs:"))).length).toBeLessThanOrEqual(60);
    expect(created).toMatch(/^ +roster +: "drover-roster:[\w-]+(\.\.\.)?"$/m);
  });

  test("one label is at most 30 lines, says so in words, and is not buried by the outputs", async () => {
    const label = { worker: { labels: { tier: "web" } } };
    const { lines, output } = await diff(label, "--suppress-outputs");
    expect(lines, output).toBeLessThanOrEqual(30);
    expect(output).toContain('=> "2: apply labels"');
    expect((await diff(label)).lines).toBeLessThanOrEqual(lines + 20);
  });

  test("one more worker is at most 120 lines", async () => {
    const { lines, output } = await diff({ nodes: 4 }, "--suppress-outputs");
    expect(lines, output).toBeLessThanOrEqual(120);
  });

  test("an upgrade is at most 100 lines, with no Kubernetes object and no unknown variable", async () => {
    const { lines, output, changes } = await diff({ kubernetesVersion: "1.36.8" }, "--suppress-outputs");
    expect(lines, output).toBeLessThanOrEqual(100);
    expect(output).not.toMatch(/DROVER_\w+ *: .*unknown/);
    expect(changes.filter((line) => !/^(create|update) Command /.test(line))).toEqual([]);
  });

  test("a renewal shows no Kubernetes object either", async () => {
    const { changes } = await diff({ renew: 1 });
    expect(changes).toContain("update Command kubeconfig");
    expect(changes.filter((line) => !/^(create|update) Command /.test(line))).toEqual([]);
  });
});
