import { beforeAll, describe, expect, test } from "vitest";
import { bindingProject, ESX_1, RACK_A } from "../support/binding.js";
import { type Simulator, startSimulator } from "./simulator.js";

const DC = "/Lab DC";
const SETTINGS = { image: "", guestId: "ubuntu64Guest", firmware: "bios", scsiType: "pvscsi", diskGiB: 10 };

let simulator: Simulator;
beforeAll(async () => {
  simulator = await startSimulator([
    { kind: "folder", path: `${DC}/host/Hall` },
    { kind: "folder", path: `${DC}/network/East` },
    { kind: "folder", path: `${DC}/network/West` },
    { kind: "cluster", path: `${DC}/host/Hall/Rack C` },
    { kind: "resource pool", path: `${DC}/host/Hall/Rack C/Resources/k8s` },
    { kind: "network", path: `${DC}/network/East/Twin` },
    { kind: "network", path: `${DC}/network/West/Twin` },
    { kind: "vm", path: `${DC}/vm/Templates/cloud-ova`, template: { ...SETTINGS, vappTransports: ["iso"] } },
    { kind: "vm", path: `${DC}/vm/Templates/twin`, template: { ...SETTINGS, vappTransports: [] } },
    { kind: "vm", path: `${DC}/vm/k8s/twin`, template: { ...SETTINGS, diskGiB: 11, vappTransports: [] } },
  ]);
  await simulator.order("add library item", "/Images/backed", { to: "kube" });
  return () => simulator.stop();
});

const POOLS = [
  RACK_A,
  ESX_1,
  {
    type: "cluster",
    name: "Rack B",
    resourcePool: "k8s/prod",
    datastoreCluster: "Pod",
    template: "bare",
    network: "Storage",
  },
  { type: "cluster", name: "Rack C", resourcePool: "k8s", datastore: "lun2" },
  {
    type: "host",
    name: `${DC}/host/esx2.lab.test/esx2.lab.test`,
    resourcePool: "k8s",
    datastore: `${DC}/datastore/local2`,
  },
];

/** Each site is one stack. Each of its nodes shows one feature, and `vm` is what vCenter must then hold. */
const SITES = [
  {
    name: "an inventory",
    site: {
      pools: POOLS,
      folder: "k8s/prod",
      tags: { backup: ["daily"] },
      customAttributes: { owner: "platform" },
    },
    nodes: [
      {
        feature: "a folder, a tag, a custom attribute, an EFI template and a standard port group",
        vm: {
          path: `${DC}/vm/k8s/prod/a00`,
          tags: ["daily"],
          attributes: [{ value: "platform" }],
          firmware: "efi",
          networks: ["VM Network"],
          cdroms: 0,
          power: "poweredOn",
          extraConfig: { "guestinfo.userdata": "first" },
        },
      },
      {
        feature: "a standalone host",
        pool: ESX_1.name,
        vm: { host: "esx1.lab.test", vmx: expect.stringContaining("[local1]") },
      },
      {
        feature:
          "nested resource pools, a datastore cluster, and a pool's BIOS template and distributed port group",
        pool: "Rack B",
        vm: {
          pool: `${DC}/host/Rack B/Resources/k8s/prod`,
          vmx: expect.stringContaining("[lun"),
          firmware: "bios",
          networks: ["Storage"],
        },
      },
      {
        feature: "a cluster in a folder, by its bare name",
        pool: "Rack C",
        vm: { pool: `${DC}/host/Hall/Rack C/Resources/k8s` },
      },
      {
        feature: "inventory paths",
        pool: POOLS[4]?.name,
        group: { template: "k8s/twin", network: `${DC}/network/West/Twin` },
        vm: {
          host: "esx2.lab.test",
          vmx: expect.stringContaining("[local2]"),
          disks: [11],
          networks: ["Twin"],
        },
      },
      {
        feature: "a cloud OVA's vApp transport",
        group: { template: "cloud-ova" },
        vm: { cdroms: 1, guestId: "ubuntu64Guest" },
      },
      {
        feature: "a larger system disk, extra disks and an extra card",
        diskGiB: 40,
        group: { extraDisksGiB: [7, 9], extraNetworks: [{ name: "Storage" }] },
        vm: {
          disks: [40, 7, 9],
          networks: ["VM Network", "Storage"],
          macs: ["00:50:56:00:00:06", "00:50:56:00:01:06"],
        },
      },
      {
        feature: "reservations, and a storage policy, of which the simulator keeps no record",
        group: {
          cpuReservation: 500,
          memoryReservation: 1024,
          storagePolicy: "vSAN Default Storage Policy",
          extraDisksGiB: [7],
        },
        vm: { reserved: [500, 1024], disks: [20, 7] },
      },
    ],
  },
  {
    name: "a content library",
    site: { contentLibrary: "Images", datacenter: DC, folder: `${DC}/vm/k8s` },
    nodes: [
      {
        feature: "an OVF item",
        diskGiB: 30,
        vm: { path: `${DC}/vm/k8s/b00`, disks: [30], cdroms: 1, networks: ["VM Network"] },
      },
      { feature: "a VM template item", group: { template: "backed" }, vm: { disks: [20] } },
    ],
  },
  {
    name: "linked clones",
    site: { linkedClone: true },
    nodes: [{ feature: "a linked clone", vm: { disks: [20] } }],
  },
];

describe.each(SITES.map((each, at) => ({ ...each, prefix: "abc"[at] })))(
  "$name",
  ({ site, nodes, prefix }) => {
    const named = nodes.map((node, at) => ({ ...node, name: `${prefix}0${at}` }));
    let project: Awaited<ReturnType<typeof bindingProject>>;
    beforeAll(async () => {
      project = await bindingProject(simulator.options);
      project.declare(
        named.map(({ vm: _, ...node }) => node),
        site,
      );
      await project.up();
      return () => project.dispose();
    });

    test.each(named)("$feature", async ({ name, vm }) => {
      expect(await simulator.describe(name)).toMatchObject(vm);
    });

    test("the next preview is empty, also after a refresh, and a destroy leaves no VM", async () => {
      expect((await project.preview()).changes).toEqual([]);
      await project.refresh();
      expect((await project.preview()).changes).toEqual([]);
      await project.destroy();
      expect(await simulator.machines()).toEqual([]);
    });
  },
);

describe("what is wrong is named by its config key", () => {
  let project: Awaited<ReturnType<typeof bindingProject>>;
  beforeAll(async () => {
    project = await bindingProject(simulator.options);
    return () => project.dispose();
  });
  const pool = (fields: object) => ({ pools: [{ ...RACK_A, ...fields }] });

  test.each([
    ['env.datacenter: vCenter has no datacenter "x"', { datacenter: "x" }],
    ['env.template: vCenter has no template "x"', { template: "x" }],
    ['env.template: vCenter has more than one template "twin"', { template: "twin" }],
    ['env.network.name: vCenter has no port group "x"', { network: { name: "x" } }],
    ['env.network.name: vCenter has more than one port group "Twin"', { network: { name: "Twin" } }],
    ['env.folder: vCenter has no VM folder "k8s/x"', { folder: "k8s/x" }],
    ['env.pools.0.name: vCenter has no compute cluster "x"', pool({ name: "x" })],
    ['env.pools.0.name: vCenter has no host "x"', pool({ type: "host", name: "x" })],
    ['env.pools.0.resourcePool: vCenter has no resource pool "k8s/x"', pool({ resourcePool: "k8s/x" })],
    ['env.pools.0.datastore: vCenter has no datastore "x"', pool({ datastore: "x" })],
    [
      'env.pools.0.datastoreCluster: vCenter has no datastore cluster "x"',
      pool({ datastore: undefined, datastoreCluster: "x" }),
    ],
    ['env.contentLibrary: vCenter has no content library "x"', { contentLibrary: "x" }],
    ['env.template: vCenter has no template "y"', { contentLibrary: "Images", template: "y" }],
    ["cluster.groups.worker.disk: w01's template shows no disk", { contentLibrary: "Images" }],
    ['env.tags.x: vCenter has no tag category "x"', { tags: { x: ["daily"] } }],
    ['env.tags.backup: vCenter has no tag "x"', { tags: { backup: ["x"] } }],
    ['env.customAttributes.x: vCenter has no custom attribute "x"', { customAttributes: { x: "1" } }],
  ])("%s", async (message, site) => {
    project.declare([{ name: "w01" }], site);
    expect((await project.failingUp()).output).toContain(message);
  });

  test("a vCenter that does not answer is not taken for a missing object", async () => {
    project.declare([{ name: "w01" }], {}, { vsphereServer: "127.0.0.1:1" });
    expect((await project.failingUp()).output).toMatch(
      /env.datacenter: could not look up .*connection refused/s,
    );
  });
});
