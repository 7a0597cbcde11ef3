import { beforeAll, describe, expect, test } from "vitest";
import { Project, type Run } from "../support/engine.js";
import { type Simulator, startSimulator } from "./simulator.js";

const RACK_A = "/Lab DC/host/Rack A";
const TEMPLATE = { guestId: "ubuntu64Guest", firmware: "bios", scsiType: "lsilogic", diskGiB: 25 };

/** What a run does to vSphere. */
function inVSphere({ changes }: Run): string[] {
  return changes
    .filter((line) => / (VirtualMachine|\w+Rule) /.test(line))
    .map((line) => line.replace(/ \w+ /, " "));
}

// One cluster lives through all of these, in order. The simulator has no guests, so the steps are stand-ins.
describe("drover's program with the real vsphere and command plugins", () => {
  let simulator: Simulator;
  let project: Project;
  beforeAll(async () => {
    simulator = await startSimulator();
    const pools = [{ type: "cluster", name: "Rack A", datastore: "vsan", weight: 1 }];
    project = await Project.create({
      ...simulator.options,
      cluster: { masters: 3, nodes: 4 },
      env: { pools },
    });
    return async () => {
      project.dispose();
      await simulator.stop();
    };
  });

  const rules = async () =>
    (await simulator.order("list rules", RACK_A)).map((names: string[]) => names.sort());
  const MASTERS = ["dev-m01", "dev-m02", "dev-m03"];
  async function up(cluster: object, ...flags: string[]): Promise<Run> {
    project.configure({ cluster });
    const run = await project.up(...flags);
    expect((await project.preview()).changes, "the next preview").toEqual([]);
    return run;
  }

  test("a preview makes nothing", async () => {
    expect(inVSphere(await project.preview())).toHaveLength(5);
    expect(await simulator.machines()).toEqual([]);
  });

  test("create: VMs with their boot data, and a rule for the masters", async () => {
    await up({});
    expect(await simulator.machines()).toEqual([...MASTERS, "dev-w01"]);
    expect(await simulator.describe("dev-w01")).toMatchObject({
      power: "poweredOn",
      cpus: 2,
      memoryMiB: 2048,
      extraConfig: { "guestinfo.userdata.encoding": "gzip+base64" },
    });
    expect(await rules()).toEqual([MASTERS]);
    expect(JSON.stringify(await project.resources())).not.toContain("guestinfo.userdata");
  });

  test("grow after the template was rebuilt: only the new nodes get it", async () => {
    await simulator.order("delete", "kube");
    await simulator.order("add vm", "/Lab DC/vm/Templates/kube", TEMPLATE);
    expect(inVSphere(await up({ nodes: 6 }))).toEqual(["create dev-w02", "create dev-w03"]);
    expect(await simulator.describe("dev-w01")).toMatchObject({ firmware: "efi", disks: [20] });
    expect(await simulator.describe("dev-w02")).toMatchObject({ firmware: "bios", disks: [25] });
  });

  test("a larger disk needs no restart", async () => {
    await up({ master: { disk: "50Gi" } });
    expect(await simulator.describe("dev-m02")).toMatchObject({ disks: [50], restarted: false });
  });

  test("after a DRS move and a CSI attach, a refresh leaves nothing to do", async () => {
    await simulator.order("move", "dev-w02", { to: "Rack B" });
    await simulator.order("attach disk", "dev-w01", { text: "volume.vmdk" });
    await project.refresh();
    expect((await project.preview()).changes).toEqual([]);
  });

  const workers = (count: number, more = {}) => ({
    nodes: undefined,
    groups: { worker: { count, memory: 3072, ...more } },
  });

  test("more memory restarts the VMs, moves none back and detaches nothing", async () => {
    await up(workers(3));
    expect(await simulator.describe("dev-w01")).toMatchObject({
      memoryMiB: 3072,
      disks: [20, 5],
      restarted: true,
      power: "poweredOn",
      firmware: "efi",
    });
    expect((await simulator.describe("dev-w02")).pool).toContain("Rack B");
  });

  test("a disk that could grow only by detaching a volume is refused", async () => {
    project.configure({ cluster: workers(3, { disk: "40Gi" }) });
    expect((await project.failingUp()).output).toMatch(/growing dev-w01's disk would detach .*volume.vmdk/);
  });

  test("replace: a master by request and one by --replace get today's template, and the rule follows", async () => {
    const { id } = await simulator.describe("dev-m01");
    const { urn } = (await project.resources()).find((each) => each.urn.endsWith("VirtualMachine::dev-m03"));
    const { done } = await up({ ...workers(3), replace: { "dev-m01": 1 } }, "--replace", urn);
    expect(done.filter((line) => /^(leave|registration)/.test(line))).toEqual([
      "leave dev-m01",
      "registration dev-m01",
      "leave dev-m03",
      "registration dev-m03",
    ]);
    expect((await simulator.describe("dev-m01")).id).not.toBe(id);
    expect(await simulator.describe("dev-m03")).toMatchObject({ firmware: "bios", disks: [50] });
    expect(await rules()).toEqual([MASTERS]);
  });

  test("a replacement of masters that failed after the rule's delete is finished by plain pulumi up", async () => {
    project.configure({ cluster: { replace: { "dev-m01": 2, "dev-m03": 1 } } });
    project.stepFaults({ step: "leave", node: "dev-m03", mode: "fail" });
    await project.failingUp();
    project.stepFaults();
    expect(await rules()).toEqual([]);
    await project.up();
    expect(await rules()).toEqual([MASTERS]);
  });

  test("a VM deleted out of band comes back after a refresh", async () => {
    await simulator.order("delete", "dev-w02");
    expect(inVSphere(await up({}, "--refresh"))).toEqual(["create dev-w02"]);
  });

  test("a VM deleted out of band can be replaced with no refresh", async () => {
    await simulator.order("delete", "dev-w02");
    await up({ replace: { "dev-w02": 1 } });
    expect(await simulator.machines()).toContain("dev-w02");
  });

  test("shrink, with the template deleted and the VM of one that leaves gone already", async () => {
    await simulator.order("delete", "kube");
    await simulator.order("delete", "dev-w03");
    await up({ ...workers(1), replace: undefined });
    expect(await simulator.machines()).toEqual([...MASTERS, "dev-w01"]);
  });

  test("growing with the template deleted is refused", async () => {
    project.configure({ cluster: workers(2) });
    expect((await project.failingUp()).output).toContain('env.template: vCenter has no template "kube"');
  });

  test("destroy leaves no VM and no rule, and drains nothing", async () => {
    expect((await project.destroy()).done).toEqual(["volumes", "volumes"]);
    expect([await simulator.machines(), await rules()]).toEqual([[], []]);
  });
});
