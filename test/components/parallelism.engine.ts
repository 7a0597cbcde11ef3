import { expect, onTestFinished, test } from "vitest";
import { Project, type Run } from "../support/engine.js";
import { describeUnless, missingPrograms } from "../support/needs.js";

/** The most that were at work at once. */
function peakOf({ journal }: Run, action: string, names = /./) {
  let [busy, peak] = [0, 0];
  for (const { phase } of journal.filter((entry) => entry.action === action && names.test(entry.name))) {
    busy += phase === "start" ? 1 : -1;
    peak = Math.max(peak, busy);
  }
  return peak;
}

describeUnless(await missingPrograms("pulumi"), "parallelism", () => {
  test("bounds clones and joins, and a failure gives its turn to the next", async () => {
    const project = await Project.create({ cluster: { nodes: 6, parallelism: 2 } });
    onTestFinished(() => project.dispose());
    const { vcenter } = project;
    const held = ["dev-m01", "dev-w01"];
    for (const name of held) vcenter.injectFault({ action: "clone", name, mode: "hang" });
    project.stepFaults(
      { step: "registration", node: "dev-w02", mode: "fail" },
      { step: "registration", delayMs: 1500 },
    );

    const running = project.failingUp("--parallel=32", "--continue-on-error");
    const begun = (action: string) =>
      vcenter
        .journal()
        .flatMap((entry) => (entry.action === action && entry.phase === "start" ? entry.name : []));
    await expect.poll(() => begun("clone").length, { timeout: 120_000 }).toBeGreaterThanOrEqual(2);
    expect(begun("drain").sort()).toEqual(held);
    vcenter.clearFaults();

    const run = await running;
    expect([peakOf(run, "clone"), peakOf(run, "registration", /-w/)]).toEqual([2, 2]);
    const joined = run.done.filter((line) => line.startsWith("registration")).sort();
    expect(joined).toEqual(["m01", "w01", "w03", "w04", "w05"].map((name) => `registration dev-${name}`));
  });
});
