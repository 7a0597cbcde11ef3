import { beforeAll, expect, test } from "vitest";
import { bindingProject, ESX_1, RACK_A } from "../../support/binding.js";
import { describeUnless, missingPrograms } from "../../support/needs.js";

// One stack lives through all of these, in order.
describeUnless(await missingPrograms("pulumi"), "VMs on the real engine", () => {
  let project: Awaited<ReturnType<typeof bindingProject>>;
  beforeAll(async () => {
    project = await bindingProject();
    return () => project.dispose();
  });

  const nodes: Record<string, object> = { m01: {}, m02: {}, m03: {}, w01: { pool: ESX_1.name } };
  function edit(edits: Record<string, object | undefined> = {}, site = {}) {
    for (const [name, fields] of Object.entries(edits)) {
      if (fields) nodes[name] = { ...nodes[name], ...fields };
      else delete nodes[name];
    }
    const list = Object.entries(nodes).map(([name, fields]) => ({ name, ...fields }));
    project.declare(list, site, { vsphereServer: "127.0.0.1", password: "not-in-state" });
  }
  const settings = (name: string) => project.vcenter.machine(name).settings;
  const urn = (name: string) =>
    `urn:pulumi:dev::drover::test:index:Site$vsphere:index/virtualMachine:VirtualMachine::${name}`;
  const RULE = "dev masters in Rack A";

  test("clones repeat the template's settings, and each object is looked up once", async () => {
    edit();
    const { journal } = await project.up();
    expect(settings("w01")).toMatchObject({ firmware: "efi", enableDiskUuid: true, hostSystemId: "host-3" });
    expect(project.vcenter.rules.named(RULE)?.virtualMachineIds).toHaveLength(3);
    const lookups = journal.filter(({ action }) => action === "lookup").map(({ name }) => name);
    expect(lookups.sort()).toEqual([
      "Lab DC",
      "Rack A",
      "VM Network",
      "esx1.lab.test",
      "kube",
      "local1",
      "vsan",
    ]);
  });

  test("all VMs use the explicit provider, and state shows neither its password nor guestinfo", async () => {
    const resources = await project.resources();
    const providers = resources
      .filter(({ type }) => type.startsWith("vsphere:"))
      .map(({ provider }) => provider);
    expect(providers).toEqual(Array(5).fill(expect.stringContaining("::own::")));
    expect(JSON.stringify(resources)).not.toMatch(/not-in-state|guestinfo/);
  });

  test("a rebuilt template, new boot data, a DRS move and a CSI disk make no diff", async () => {
    project.vcenter.rebuildTemplate("kube", { firmware: "bios", diskGiB: 25 });
    project.vcenter.moveMachine("m01", { pool: "Rack B", datastore: "lun2" });
    project.vcenter.attachDisk("w01");
    edit({ m02: { userdata: "second" }, m03: { userdata: "second" } });
    expect((await project.up("--refresh")).done).toEqual([]);
  });

  test("more memory restarts the VM and leaves its CSI disk on it; a larger disk needs no restart", async () => {
    edit({ w01: { memoryMiB: 4096 }, m01: { diskGiB: 30 } });
    expect((await project.up()).done.sort()).toEqual(["reconfigure m01", "reconfigure w01", "restart w01"]);
    expect(project.vcenter.machine("w01").disks).toHaveLength(2);
    expect(project.vcenter.machine("m01")).toMatchObject({
      disks: [{ size: 30 }],
      settings: { resourcePoolId: "resgroup-2", firmware: "efi" },
    });
  });

  test("replacements get today's template and boot data, and the rule steps aside for them", async () => {
    edit({ m02: { generation: 2 } });
    const { done } = await project.up("--replace", urn("m03"));
    expect(done.slice(1, -1).sort()).toEqual(["clone m02", "clone m03", "delete m02", "delete m03"]);
    expect([done[0], done.at(-1)]).toEqual([`delete-rule ${RULE}`, `create-rule ${RULE}`]);
    const today = { firmware: "bios", extraConfig: { "guestinfo.userdata": "second" } };
    expect([settings("m02"), settings("m03")]).toMatchObject([today, today]);
  });

  test("with the template deleted, a scale-down works and touches nothing else", async () => {
    project.vcenter.deleteTemplate("kube");
    edit({ m03: undefined });
    expect((await project.up()).done).toEqual([`update-rule ${RULE}`, "delete m03"]);
  });

  test("a vanished VM, and the VMs and rule of a lost pool, leave state with no call to vCenter", async () => {
    await project.vcenter.deleteMachine("w01");
    await project.vcenter.killHost("Rack A");
    edit({}, { pools: [{ ...RACK_A, lost: true }, ESX_1] });
    const { journal, changes } = await project.up();
    expect(changes).toEqual([]);
    expect(journal.map(({ name }) => name)).not.toContain("Rack A");
    expect((await project.destroy()).journal).toEqual([]);
    expect(project.vcenter.machines.all().map(({ name }) => name)).toEqual(["m01", "m02"]);
  });
});
