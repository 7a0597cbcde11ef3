import { beforeAll, describe, expect, test } from "vitest";
import { fixtureProgram } from "../support/binding.js";
import { Project } from "../support/engine.js";
import { type Simulator, startSimulator } from "./simulator.js";

const MACHINE = "vsphere:index/virtualMachine:VirtualMachine";
const RULE = "vsphere:index/computeClusterVmAntiAffinityRule:ComputeClusterVmAntiAffinityRule";

const lookUp = (name: string, args: object, field = "id") => ({ lookUp: [name, args, field] });
const rack = (name: string, field: string) => lookUp("getComputeCluster", { name }, field);
const cloneOf = (name: string, more = {}) => ({
  clone: { templateUuid: lookUp("getVirtualMachine", { name }), ...more },
});
const disk = (size: number, unitNumber = 0) => ({
  label: `disk${unitNumber}`,
  size,
  unitNumber,
  thinProvisioned: true,
});
const card = (name: string) => ({ networkId: lookUp("getNetwork", { name }) });
const members = (...names: string[]) => ({
  virtualMachineIds: names.map((name) => ({ from: [name, "id"] })),
});

const BASES = {
  [MACHINE]: {
    ...cloneOf("kube"),
    resourcePoolId: rack("Rack A", "resourcePoolId"),
    datastoreId: lookUp("getDatastore", { name: "vsan" }),
    guestId: "debian12_64Guest",
    firmware: "efi",
    numCpus: 2,
    memory: 2048,
    disks: [disk(30)],
    networkInterfaces: [card("VM Network")],
    extraConfig: { "guestinfo.a": "1" },
    waitForGuestNetTimeout: 0,
  },
  [RULE]: { computeClusterId: rack("Rack A", "id"), ...members("untouched", "cpus") },
};

interface Case {
  name: string;
  /** A restart is an update that shuts the guest down. */
  verdict: "same" | "update" | "restart" | "replace";
  type?: typeof RULE;
  before?: object;
  after?: object;
  ignore?: string[];
}

const CASES: Case[] = [
  { name: "untouched", verdict: "same" },
  { name: "cpus", after: { numCpus: 4 }, verdict: "restart" },
  { name: "memory", after: { memory: 4096 }, verdict: "restart" },
  { name: "hot-memory", before: { memoryHotAddEnabled: true }, after: { memory: 3072 }, verdict: "update" },
  {
    name: "less-hot-memory",
    before: { memoryHotAddEnabled: true },
    after: { memory: 1024 },
    verdict: "restart",
  },
  { name: "firmware-left-out", after: { firmware: undefined }, verdict: "restart" },
  { name: "disk-uuid", after: { enableDiskUuid: true }, verdict: "restart" },
  { name: "boot-data", after: { extraConfig: { "guestinfo.a": "2" } }, verdict: "restart" },
  {
    name: "quiet-boot-data",
    before: { extraConfigRebootRequired: false },
    after: { extraConfig: { "guestinfo.a": "2" } },
    verdict: "update",
  },
  { name: "larger-disk", after: { disks: [disk(40)] }, verdict: "update" },
  { name: "second-disk", after: { disks: [disk(30), disk(5, 1)] }, verdict: "update" },
  { name: "folder", after: { folder: "k8s" }, verdict: "update" },
  {
    name: "tag",
    after: {
      tags: [lookUp("getTag", { name: "daily", categoryId: lookUp("getTagCategory", { name: "backup" }) })],
    },
    verdict: "update",
  },
  { name: "no-tags", after: { tags: [] }, verdict: "same" },
  // The simulator can't move a VM between resource pools, and drover never asks for that.
  {
    name: "ignored-pool",
    after: { resourcePoolId: lookUp("getResourcePool", { name: "Rack A/Resources/k8s" }) },
    ignore: ["resourcePoolId"],
    verdict: "same",
  },
  { name: "template", after: cloneOf("kube-next"), verdict: "replace" },
  { name: "clone-timeout", after: cloneOf("kube", { timeout: 60 }), verdict: "update" },
  { name: "trigger", before: { replaceTrigger: "1" }, after: { replaceTrigger: "2" }, verdict: "replace" },
  { name: "ignored-template", after: cloneOf("kube-next"), ignore: ["clone"], verdict: "same" },
  { name: "ignored-smaller-disk", after: { disks: [disk(25)] }, ignore: ["disks"], verdict: "same" },
  {
    name: "ignored-card",
    after: { networkInterfaces: [card("Storage")] },
    ignore: ["networkInterfaces"],
    verdict: "same",
  },
  {
    name: "ignored-boot-data",
    after: { extraConfig: { b: "2" }, folder: "k8s" },
    ignore: ["extraConfig"],
    verdict: "update",
  },
  { name: "rule-reordered", type: RULE, after: members("cpus", "untouched"), verdict: "same" },
  { name: "rule-grown", type: RULE, after: members("untouched", "cpus", "memory"), verdict: "update" },
  { name: "rule-of-replaced", type: RULE, before: members("untouched", "trigger"), verdict: "update" },
  { name: "rule-moved", type: RULE, after: { computeClusterId: rack("Rack B", "id") }, verdict: "replace" },
];

/** Each is an edit to the VM "untouched", or else a new VM. */
const ERRORS = [
  { name: "untouched", after: { disks: [disk(25)] }, error: /cannot be shrunk/ },
  { name: "small-clone", after: { disks: [disk(10)] }, error: /at least the same size/ },
  {
    name: "large-linked-clone",
    after: cloneOf("kube", { linkedClone: true }),
    error: /exact size of source/,
  },
  { name: "other-guest", after: { guestId: "otherGuest" }, error: /invalid guest ID/ },
  {
    name: "no-template",
    after: { clone: { templateUuid: "42ffffff-0000-4000-8000-000000000000" } },
    error: /cannot locate/,
  },
  { name: "no-pool", after: { resourcePoolId: undefined }, error: /Missing required (property|argument)/ },
  {
    name: "two-stores",
    after: { datastoreClusterId: lookUp("getDatastoreCluster", { name: "Pod" }) },
    error: /conflicts with/,
  },
  { name: "no-card", after: { networkInterfaces: [] }, error: /network_interface parameter is required/ },
  {
    name: "same-unit",
    after: { disks: [disk(30), { ...disk(5), label: "b" }] },
    error: /duplicate SCSI unit_number/,
  },
  {
    name: "foreign-label",
    after: { disks: [{ ...disk(30), label: "orphaned_disk_0" }] },
    error: /cannot start with/,
  },
  { name: "no-folder", after: { folder: "nowhere" }, error: /not found/ },
  { name: "namesake", after: { name: "untouched" }, error: /DuplicateName|already exists/ },
];

function resourceOf({ name, type, before, after, ignore = [] }: Omit<Case, "verdict">, edited: boolean) {
  const inputs = { name, ...BASES[type ?? MACHINE], ...before, ...(edited && after) };
  return {
    name,
    type: type ?? MACHINE,
    inputs,
    options: { ignoreChanges: ignore, deleteBeforeReplace: true },
  };
}

describe.each(["the real plugin", "the stand-in"])("%s", (side) => {
  let simulator: Simulator | undefined;
  let project: Project;
  let changes: string[];
  let done: string[];
  const declare = (resources: object[]) =>
    project.configure({ config: { "drover:resources": JSON.stringify(resources) } });

  beforeAll(async () => {
    if (side === "the real plugin") simulator = await startSimulator();
    project = await Project.create({
      ...simulator?.options,
      program: fixtureProgram("resources-program.mjs"),
    });
    declare(CASES.map((each) => resourceOf(each, false)));
    await project.up();
    declare(CASES.map((each) => resourceOf(each, true)));
    ({ changes } = await project.preview());
    ({ done } = await project.up());
    return async () => {
      project.dispose();
      await simulator?.stop();
    };
  });

  test.each(CASES)("$name: $verdict", async ({ name, type, verdict }) => {
    const op = changes.find((line) => line.endsWith(` ${name}`))?.split(" ")[0] ?? "same";
    const restarted =
      simulator && !type ? (await simulator.describe(name)).restarted : done.includes(`restart ${name}`);
    expect(restarted ? op.replace("update", "restart") : op).toBe(verdict);
  });

  test("the next preview is empty", async () => {
    expect((await project.preview()).changes).toEqual([]);
  });

  test.each(ERRORS)("$name: error", async (edit) => {
    declare([resourceOf(edit, true)]);
    const { output } = await project.failingUp();
    expect(output.slice(output.indexOf("error"))).toMatch(edit.error);
  });

  test("deleting a VM fails while state lists a disk that has left it, until a refresh", async () => {
    const all = CASES.map((each) => resourceOf(each, true));
    const path = simulator ? "volume.vmdk" : project.vcenter.attachDisk("tag");
    await simulator?.order("attach disk", "tag", { text: path });
    declare(all);
    await project.refresh("--target", "**::tag");
    await (simulator ? simulator.order("detach disk", "tag") : project.vcenter.detachDisk("tag", path));
    const replace = ["--replace", "**::tag"];
    expect((await project.failingUp(...replace)).output).toMatch(/cannot find disk device/);
    await project.refresh("--target", "**::tag");
    expect((await project.up(...replace)).changes).toEqual(["replace VirtualMachine tag"]);
  });

  test("deleting a VM that has vanished fails, and a refresh drops it", async () => {
    await (simulator ? simulator.order("delete", "folder") : project.vcenter.deleteMachine("folder"));
    declare(CASES.filter(({ name }) => name !== "folder").map((each) => resourceOf(each, true)));
    expect((await project.failingUp()).output).toMatch(/cannot locate virtual machine/);
    expect((await project.up("--refresh")).changes).toEqual([]);
  });
});
