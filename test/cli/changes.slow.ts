import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { Project, type Run } from "../support/engine.js";
import { describeUnless, missingPrograms } from "../support/needs.js";

const note = 'echo "$DROVER_HOOK $DROVER_CLUSTER $DROVER_NODE_FQDN $DROVER_NODE_ADDRESS" >> hooks.log';
const HOOKS = ["beforeUp", "afterUp", "beforeDestroy", "afterDestroy", "nodeAdded", "nodeRemoved"];

/** What each node went through, by the stand-ins' own notes and not by anything that drover says. */
function sufferedIn({ journal }: Run) {
  const ends = journal.filter(({ phase, name }) => phase === "end" && /^dev-[mw]\d+$/.test(name));
  const drained = journal.filter(({ detail }) => detail?.drains).map(({ name }) => name);
  const suffered = {};
  for (const name of new Set(ends.map((entry) => entry.name))) {
    const own = ends.filter((entry) => entry.name === name);
    const did = (action) => own.some((entry) => entry.action === action);
    if (did("clone")) suffered[name] = did("delete") ? "replace" : "create";
    else if (did("delete")) suffered[name] = "delete";
    else suffered[name] = drained.includes(name) ? "restart" : "update";
  }
  return suffered;
}

describeUnless(await missingPrograms("pulumi"), "one cluster through every verb", () => {
  let project: Project;
  const stackFile = () => readFileSync(project.stackFile, "utf8");
  const edit = (from: string, to: string) => writeFileSync(project.stackFile, stackFile().replace(from, to));

  function hooksRun() {
    const file = join(project.folder, "hooks.log");
    const lines = readFileSync(file, "utf8").trim().split(/ *\n/);
    writeFileSync(file, "");
    return lines;
  }

  /** Applies, holds the review against what was then done, and returns the review as lines. */
  async function apply(...args: string[]) {
    const run = await project.drover(...args, "--yes", "--json");
    expect(run.exitCode, run.output).toBe(0);
    const { changes, applied } = JSON.parse(run.stdout);
    expect(applied).toBe(true);
    expect(Object.fromEntries(changes.map(({ node, action }) => [node, action]))).toEqual(sufferedIn(run));
    return { run, shown: changes.map(({ risk, action, node }) => `${risk} ${action} ${node}`) };
  }

  beforeAll(async () => {
    const hooks = Object.fromEntries(HOOKS.map((name) => [name, note]));
    project = await Project.create({ cluster: { masters: 3, nodes: 4, kubernetesVersion: "1.33.4", hooks } });
    edit("nodes: 4", "nodes: 4   # sized for spring");
    // As a Windows editor saves it.
    writeFileSync(project.stackFile, `\uFEFF${stackFile().replaceAll("\n", "\r\n")}`);
  });
  afterAll(() => project.dispose());

  test("up creates at low risk, with plain progress lines and a hook for each node", async () => {
    const { run, shown } = await apply("up");
    expect(shown).toEqual(["m01", "m02", "m03", "w01"].map((name) => `low create dev-${name}`));
    expect(run.output).toMatch(/^\d+:\d\d dev-w01 cloning$/m);
    expect(run.output).not.toContain("\u001b");
    const hooks = hooksRun();
    expect([hooks[0], hooks.length, hooks.at(-1)]).toEqual(["beforeUp dev", 6, "afterUp dev"]);
  });

  test("a dry run shows the edit's effect and changes nothing", async () => {
    const before = [stackFile(), await project.resources()];
    const run = await project.drover("scale", "worker", "2", "--dry-run");
    expect(run.stdout).toMatch(/dev-w02 +create +low +new worker in /);
    expect(run.stdout).toMatch(/pool Rack A +2 .*QUORUM LOST \(1 of 3\)/);
    expect([stackFile(), await project.resources()]).toEqual(before);
    expect(run.done).toEqual([]);
  });

  test("nor does a dry run of any other verb", async () => {
    const before = [stackFile(), await project.resources()];
    const verbs = [
      ["replace", "dev-w01"],
      ["roll"],
      ["upgrade", "1.34.3"],
      ["renew"],
      ["remove", "dev-w01"],
      ["destroy"],
    ];
    const runs = await Promise.all(
      verbs.map((verb) => project.drover(...verb, "--dry-run", "--yes", "--json", "-s", "dev")),
    );
    expect(runs.map(({ stdout, output }) => (stdout ? JSON.parse(stdout).applied : output))).toEqual(
      verbs.map(() => false),
    );
    expect([stackFile(), await project.resources(), runs.flatMap(({ done }) => done)]).toEqual([
      ...before,
      [],
    ]);
  });

  test("scale edits one number and adds one node", async () => {
    const before = stackFile();
    expect((await apply("scale", "worker", "2")).shown).toEqual(["low create dev-w02"]);
    expect(stackFile()).toBe(before.replace("nodes: 4   #", "nodes: 5   #"));
    expect(hooksRun()).toEqual(["beforeUp dev", "nodeAdded dev dev-w02.lab.test 10.20.0.42", "afterUp dev"]);
  });

  test("a resize restarts, and a taint only updates", async () => {
    edit(
      "    masters: 3",
      '    masters: 3\r\n    master: {memory: 4Gi}\r\n    worker: {taints: ["a=b:NoSchedule"]}',
    );
    const { run, shown } = await apply("up");
    expect(shown).toEqual([
      ...["m01", "m02", "m03"].map((name) => `high restart dev-${name}`),
      "low update dev-w01",
      "low update dev-w02",
    ]);
    expect(JSON.parse(run.stdout).changes[0].values).toEqual({ memory: { before: "2Gi", after: "4Gi" } });
  });

  test("replace is high for a master and medium for a worker, and calls no node hook", async () => {
    hooksRun();
    expect((await apply("replace", "dev-w02.lab.test", "dev-m01")).shown).toEqual([
      "high replace dev-m01",
      "medium replace dev-w02",
    ]);
    expect(hooksRun()).toEqual(["beforeUp dev", "afterUp dev"]);
  });

  test("remove takes the node at exactly that address, and lowers the count", async () => {
    expect((await apply("remove", "10.20.0.41")).shown).toEqual(["medium delete dev-w01"]);
    expect(stackFile()).toContain("nodes: 4   # sized for spring");
    expect(hooksRun()).toContain("nodeRemoved dev dev-w01.lab.test 10.20.0.41");
  });

  test("roll replaces the group that is behind, and lists the others", async () => {
    project.vcenter.rebuildTemplate("kube");
    const { run, shown } = await apply("roll", "worker");
    expect(shown).toEqual(["medium replace dev-w02"]);
    expect(JSON.parse(run.stdout).behind.map(({ node }) => node)).toEqual(["dev-m01", "dev-m02", "dev-m03"]);
  });

  test("a refused upgrade leaves the file as it was", async () => {
    const before = stackFile();
    const run = await project.drover("upgrade", "1.35.0", "--yes");
    expect([run.exitCode, stackFile(), run.done]).toEqual([2, before, []]);
    expect(run.output).toContain("would skip a minor version");
  });

  test("upgrade restarts every node", async () => {
    const { shown } = await apply("upgrade", "v1.34.3");
    expect(shown.slice(2)).toEqual(["high restart dev-m03", "medium restart dev-w02"]);
  });

  test("renew restarts the masters and updates the workers, and the next preview is empty", async () => {
    const { run, shown } = await apply("renew");
    expect(shown.slice(2)).toEqual(["high restart dev-m03", "low update dev-w02"]);
    expect(run.done.filter((line) => line.startsWith("trust"))).toHaveLength(4);
    expect(run.done.join()).not.toMatch(/clone|delete|reconfigure/);
    const preview = await project.drover("preview", "--fail-on", "low");
    expect([preview.exitCode, preview.stdout.split("\n").at(-1)]).toEqual([0, "dev: no changes"]);
  });

  test("destroy is high risk, and tells the hooks of every node", async () => {
    hooksRun();
    const { shown } = await apply("destroy");
    expect(shown).toEqual(["m01", "m02", "m03", "w02"].map((name) => `high delete dev-${name}`));
    expect(hooksRun().map((line) => line.split(" ")[0])).toEqual([
      "beforeDestroy",
      ...Array(4).fill("nodeRemoved"),
      "afterDestroy",
    ]);
  });
});
