import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { lockFiles, until } from "../../cli/support.js";
import { freePorts } from "../../clients/ports.js";
import { Project } from "../../support/engine.js";
import { describeUnless, missingPrograms } from "../../support/needs.js";
import { scratchWith, writeFiles } from "../fleet/support.js";
import { missingPrometheus, startPrometheus } from "./prometheus.js";
import { startWatch } from "./start.js";

describeUnless((await missingPrograms("pulumi")) ?? (await missingPrometheus()), "drover watch", () => {
  test("two copies apply each request once, lose none, and leave unapplied edits out", async () => {
    const prometheus = await startPrometheus(scratchWith({}), await freePorts(2));
    onTestFinished(prometheus.stop);
    prometheus.expose("wanted 3");
    const autoscale = {
      pods: false,
      prometheus: prometheus.url,
      rules: [{ count: "wanted" }],
      cooldown: { up: "1s", down: "1s" },
    };
    const worker = { count: 2, min: 2, max: 4, autoscale };
    const hooks = { nodeAdded: 'echo "$DROVER_NODE" >> added' };
    const project = await Project.create({
      cluster: { bootstrap: "none", nodes: undefined, endpoint: undefined, groups: { worker }, hooks },
    });
    onTestFinished(() => project.dispose());
    await project.up();
    const since = project.vcenter.journal().length;
    const journal = () => project.vcenter.journal().slice(since);

    project.configure({ cluster: { groups: { worker: { ...worker, cpus: 8 } } } });
    const dry = startWatch(project, "-s", "dev", "--dry-run");
    await until(() => dry.count("dry run: scale worker from 2 to 3") > 0);
    expect([
      await dry.stop(),
      journal(),
      dry.count("nobody has applied the edits to groups.worker.cpus"),
    ]).toEqual([0, [], 1]);

    project.stepFaults({ step: "trust", node: "dev-w03", mode: "hang" });
    writeFiles(project.folder, { "fleet.yaml": { stacks: { dev: { dir: "." } } } });
    const copies = [startWatch(project, "-s", "dev"), startWatch(project, "--fleet")];
    const count = (words: string) => copies.reduce((sum, copy) => sum + copy.count(words), 0);
    await until(() => journal().some(({ action }) => action === "trust"));
    prometheus.expose("wanted 9");
    project.stepFaults();
    await until(() => count("the run is done") === 2);

    const metrics = (await Promise.all(copies.map((copy) => copy.metrics()))).join("");
    expect(metrics).toContain('drover_watch_nodes_wanted{stack="dev",group="worker"} 4');
    expect(metrics).toMatch(/drover_watch_run_duration_seconds_count{stack="dev",status="succeeded"} [12]/);
    expect(await Promise.all(copies.map((copy) => copy.stop()))).toEqual([0, 0]);
    expect(lockFiles(project)).toEqual([]);
    expect(readFileSync(join(project.folder, "added"), "utf8")).toBe("dev-w03\ndev-w04\n");
    const { roster } = await project.outputs();
    expect(roster.nodes.map(({ cpus }) => cpus)).toEqual([2, 2, 2, 2, 2]);

    project.configure({ cluster: { groups: { worker } } });
    expect((await project.preview("--expect-no-changes")).changes).toEqual([]);

    const scaled = await project.drover("scale", "workers", "2", "--yes");
    const deleted = scaled.done.filter((line) => line.startsWith("delete")).sort();
    expect(deleted, "the file's count had been 2 all along").toEqual(["delete dev-w03", "delete dev-w04"]);
  });
});
