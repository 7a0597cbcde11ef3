import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, beforeEach, expect, test } from "vitest";
import { Project, type Run } from "../support/engine.js";
import { describeUnless, missingPrograms } from "../support/needs.js";

const VM =
  "urn:pulumi:dev::drover::drover:index:Cluster$drover:index:Node$vsphere:index/virtualMachine:VirtualMachine::";

function timeOf({ journal }: Run, phase: string, entry: string): number {
  const place = journal.findIndex(
    (each) => each.phase === phase && `${each.action} ${each.name}`.trim() === entry,
  );
  expect(place, `${phase} of ${entry}`).toBeGreaterThanOrEqual(0);
  return place;
}

function expectBefore(run: Run, first: string, second: string) {
  expect(timeOf(run, "end", first), `${first} before ${second}`).toBeLessThan(timeOf(run, "start", second));
}

/** What was done to nodes and their VMs. */
const withoutRules = ({ done }: Run) => done.filter((line) => !line.includes("rule"));

describeUnless(await missingPrograms("pulumi"), "a cluster's resources, on the real engine", () => {
  let project: Project;
  beforeAll(async () => {
    project = await Project.create({ cluster: { masters: 3, nodes: 6, kubernetesVersion: "1.33.4" } });
  });
  beforeEach(() => {
    project.stepFaults();
    project.vcenter.clearFaults();
  });
  afterAll(() => project.dispose());

  test("masters join one at a time, and workers wait for the first alone", async () => {
    project.stepFaults({ step: "registration", node: "dev-m02", mode: "hang" });
    const running = project.up();
    const workerJoined = () =>
      project.vcenter
        .journal()
        .some(({ action, name, phase }) => `${phase} ${action} ${name}` === "end registration dev-w03");
    await expect.poll(workerJoined, { timeout: 200_000 }).toBe(true);
    project.stepFaults();
    const run = await running;
    expectBefore(run, "registration dev-m01", "registration dev-w01");
    expectBefore(run, "registration dev-m02", "registration dev-m03");
    expectBefore(run, "registration dev-m03", "members");
  });

  test("the state holds no path of this machine and no script", async () => {
    const state = JSON.stringify(await project.resources("--show-secrets"));
    const commands = (await project.resources())
      .filter(({ type }) => type.endsWith(":Command"))
      .map(({ inputs }) => inputs);
    expect(JSON.stringify(commands)).not.toMatch(/"\/|file:/);
    expect(state).not.toContain("kubeadm join");
  });

  test("a node's VM and commands are stored with no stack trace, and an idle run changes no Node's outputs", async () => {
    const ofNodes = async () => (await project.resources()).filter(({ urn }) => urn.includes(":Node"));
    const outputsOf = (resources) => Object.fromEntries(resources.map(({ urn, outputs }) => [urn, outputs]));
    const made = await ofNodes();
    expect(made.filter(({ custom }) => custom)).toHaveLength(6 * 4);
    expect(made.filter(({ custom, stackTrace }) => custom && stackTrace)).toEqual([]);
    await project.up();
    const components = (resources) => outputsOf(resources.filter(({ custom }) => !custom));
    expect(components(await ofNodes())).toEqual(components(made));
  });

  test("adding a worker shows its own resources and nothing else; adding masters touches no other node", async () => {
    project.configure({ cluster: { nodes: 7 } });
    const preview = await project.preview("--diff");
    expect(preview.changes.filter((line) => !/^create .* dev-w04/.test(line))).toEqual([]);
    expect(preview.changes).toHaveLength(5);
    expect(preview.output.replace(/^ *~ roster .*/m, "")).not.toMatch(/[\w+/]{120}/);
    project.configure({ cluster: { masters: 5, nodes: 8, drain: { force: true } } });
    expect((await project.preview()).changes.filter((line) => !/dev-m0[45]|Rule/.test(line))).toEqual([]);
    project.configure({ cluster: { masters: 3, nodes: 6, drain: undefined } });
  });

  test("a skipped minor is refused in the preview, with its line and no stack trace", async () => {
    project.configure({ cluster: { kubernetesVersion: "1.35.0" } });
    const { exitCode, output } = await project.pulumi("preview");
    project.configure({ cluster: { kubernetesVersion: "1.33.4" } });
    expect(exitCode).not.toBe(0);
    expect(output).toMatch(/Pulumi\.dev\.yaml:\d+: cluster\.kubernetesVersion: .*skip a minor/);
    expect(output).not.toMatch(/^\s+at /m);
  });

  test("an upgrade that fails at the first master can be taken back, and that master is seen to again", async () => {
    project.configure({ cluster: { kubernetesVersion: "1.34.99" } });
    project.stepFaults({ step: "registration", node: "dev-m01", mode: "fail" });
    expect((await project.failingUp()).done).toEqual(["prepare", "drain dev-m01"]);
    project.stepFaults();
    project.configure({ cluster: { kubernetesVersion: "1.33.4" } });
    expect((await project.up()).done).toEqual(["prepare", "drain dev-m01", "registration dev-m01"]);
  });

  test("a memory change is announced, then drained and restarted one node at a time; a failed wave stops the rest", async () => {
    project.configure({ cluster: { master: { memory: 3072 }, worker: { memory: 3072 } } });
    project.stepFaults({ step: "registration", node: "dev-w02", mode: "fail" });
    const run = await project.failingUp("--continue-on-error");
    expect(run.output).toContain("dev-w03 will restart: memory 2Gi -> 3Gi");
    const one = (name) => [`drain ${name}`, `restart ${name}`, `registration ${name}`];
    const done = run.done.filter((line) => !line.startsWith("reconfigure"));
    const nodes = ["dev-m01", "dev-m02", "dev-m03", "dev-w01", "dev-w02"];
    expect(done).toEqual(["prepare", ...nodes.flatMap(one).slice(0, -1)]);

    project.stepFaults();
    const rest = await project.up();
    expect(rest.output).toContain("dev-w03 will restart");
    expect(rest.output).not.toContain("dev-w01 will restart");
    expectBefore(rest, "registration dev-w02", "drain dev-w03");
  });

  test("a master's failed update stops the next master, even with --continue-on-error", async () => {
    project.configure({ cluster: { master: { memory: 4096 } } });
    project.stepFaults({ step: "registration", node: "dev-m01", mode: "fail" });
    const { done } = await project.failingUp("--continue-on-error");
    expect(done.filter((line) => !line.endsWith("dev-m01"))).toEqual(["prepare"]);

    // The one that gets a new VM goes first, since it may be dead and hold up the others.
    project.stepFaults();
    project.configure({ cluster: { replace: { "dev-m03": 1 } } });
    const run = await project.up();
    expectBefore(run, "registration dev-m03", "drain dev-m02");
    expectBefore(run, "registration dev-m01", "drain dev-m02");
  });

  test("memory that was changed in vCenter is put back only after a drain", async () => {
    const vm = project.vcenter.machine("dev-w02");
    project.vcenter.machines.save({ ...vm, settings: { ...vm.settings, memory: 8192 } });
    expect((await project.up("--refresh")).done).toEqual([]);
    const run = await project.up();
    expect(run.journal.filter(({ detail }) => detail?.drains).map(({ name }) => name)).toEqual(["dev-w02"]);
    expect(project.vcenter.machine("dev-w02").settings.memory).toBe(vm.settings.memory);
    expectBefore(run, "drain dev-w02", "restart dev-w02");
    expectBefore(run, "restart dev-w02", "registration dev-w02");
  });

  test("--replace on two masters leaves, deletes, clones and joins one before the other", async () => {
    const run = await project.up("--replace", `${VM}dev-m03`, "--replace", `${VM}dev-m01`);
    const one = (name) =>
      ["leave", "delete", "clone", "trust", "registration"].map((step) => `${step} ${name}`);
    expect(withoutRules(run)).toEqual([...one("dev-m01"), ...one("dev-m03")]);
  });

  test("the old file withdraws a replacement that a budget has blocked", async () => {
    const { id } = project.vcenter.machine("dev-w03");
    project.configure({ cluster: { replace: { "dev-w03": 1 } } });
    project.stepFaults({ step: "drain", node: "dev-w03", mode: "fail" });
    expect((await project.failingUp()).done).toEqual(["prepare"]);

    project.stepFaults();
    project.configure({ cluster: { replace: undefined } });
    expect((await project.up()).done).toEqual(["registration dev-w03"]);
    expect(project.vcenter.machine("dev-w03").id).toBe(id);
    expect((await project.preview("--expect-no-changes")).changes).toEqual([]);
  });

  test("a node whose VM vanished is replaced by plain up, and the next preview is empty", async () => {
    await project.vcenter.deleteMachine("dev-w01");
    project.configure({ cluster: { replace: { "dev-w01": 1 } } });
    expect(withoutRules(await project.up())).toEqual(
      expect.arrayContaining(["clone dev-w01", "leave dev-w01", "registration dev-w01"]),
    );
    expect((await project.preview("--expect-no-changes")).changes).toEqual([]);
  });

  test("a node whose VM vanished is replaced under --refresh too", async () => {
    await project.vcenter.deleteMachine("dev-w01");
    project.configure({ cluster: { replace: { "dev-w01": 2 } } });
    const { done } = await project.up("--refresh");
    expect(done).toEqual(expect.arrayContaining(["clone dev-w01", "registration dev-w01"]));
  });

  test("a node whose replacement failed at the clone can be removed; nothing is deleted until it is evicted", async () => {
    project.vcenter.injectFault({ action: "clone", name: "dev-w02", mode: "fail" });
    await project.failingUp("--replace", `${VM}dev-w02`);
    project.configure({ cluster: { remove: ["dev-w02", "dev-w03"] } });
    project.stepFaults({ step: "members", mode: "fail" });
    const blocked = await project.failingUp("--continue-on-error");
    expect(blocked.done.filter((line) => /^(leave|delete) /.test(line))).toEqual([]);

    project.stepFaults();
    expectBefore(await project.up(), "members", "delete dev-w03");
    expect((await project.outputs()).workers).toEqual(
      ["dev-w01", "dev-w04", "dev-w05"].map((name) => `${name}.lab.test`),
    );
    expect((await project.preview("--expect-no-changes")).changes).toEqual([]);
  });

  test("a node that never got a VM holds no address", async () => {
    project.configure({ cluster: { nodes: 7, remove: undefined } });
    project.stepFaults({ step: "drain", node: "dev-w02", mode: "fail" });
    await project.failingUp();
    project.stepFaults();
    project.configure({ cluster: { worker: { memory: 3072, networkOffset: 100 } } });
    await project.up();
    const { dnsRecords } = await project.outputs();
    expect(dnsRecords.slice(3).map(({ address }) => address)).toEqual([
      "10.20.0.41",
      "10.20.0.102",
      "10.20.0.44",
      "10.20.0.45",
    ]);
  });

  test("a roster of a newer format stops the run", async () => {
    const file = join(project.folder, "state.json");
    const { stdout } = await project.pulumi("stack", "export");
    const state = JSON.parse(stdout);
    state.deployment.resources.find(({ type }) => type === "drover:index:Cluster").outputs.format = 99;
    writeFileSync(file, JSON.stringify(state));
    await project.pulumi("stack", "import", "--file", file);
    const run = await project.failingUp();
    writeFileSync(file, stdout);
    await project.pulumi("stack", "import", "--file", file);
    expect([run.changes, run.output]).toEqual([[], expect.stringMatching(/format.*99/)]);
  });

  test("protect makes plain destroy refuse before it deletes anything; without it, destroy runs only the volume guards", async () => {
    project.configure({ cluster: { protect: true } });
    await project.up();
    const refused = await project.pulumi("destroy", "--yes", "--skip-preview");
    expect([refused.exitCode === 0, refused.done]).toEqual([false, []]);
    project.configure({ cluster: { protect: false } });
    await project.up();
    expect(withoutRules(await project.destroy()).map((line) => line.split(" ")[0])).toEqual([
      "volumes",
      "volumes",
      ...Array(7).fill("delete"),
    ]);
  });
});
