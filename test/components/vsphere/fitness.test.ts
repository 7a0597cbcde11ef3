import { expect, test } from "vitest";
import { parse } from "yaml";
import { csiWarnings } from "../../../src/components/machines.js";
import { raisedHardwareVersion, vappOf } from "../../../src/components/vsphere/fitness.js";
import { checkMachine, Site } from "../../../src/components/vsphere/index.js";

const disks = [{ label: "disk0", size: 20, unitNumber: 0 }];
const TEMPLATE = { id: "t", guestId: "ubuntu64Guest", scsiType: "pvscsi", hardwareVersion: 19, disks };
const record = { name: "w01", serial: 7, generation: 1 };

function check(template: object, more: object = {}) {
  const site = new Site({ template: "kube", pools: [] });
  return checkMachine({
    site,
    record,
    group: { extraDisksGiB: [] },
    pool: {},
    template: { ...TEMPLATE, ...template },
    ...more,
  });
}

test("a library's VM template is refused for a datastore cluster", () => {
  const pool = { name: "Rack A", datastoreCluster: "Pod" };
  expect(() => check({ isLibraryTemplate: true }, { pool })).toThrow(
    /env\.template: .*datastore cluster.*Rack A/,
  );
  expect(check({ isLibraryTemplate: false }, { pool }).disks).toHaveLength(1);
});

test("with the CSI driver a clone's hardware version is raised, never lowered, and another controller is refused", () => {
  const raised = (hardwareVersion?: number, hasCsi = true) =>
    raisedHardwareVersion({ ...TEMPLATE, hardwareVersion }, hasCsi);
  expect([raised(10), raised(19), raised(undefined), raised(10, false)]).toEqual([
    15,
    undefined,
    undefined,
    undefined,
  ]);
  expect(() => check({ scsiType: "lsilogic" }, { hasCsi: true })).toThrow("paravirtual");
});

test("a living VM that can take no volumes is named, and its run goes on", () => {
  const existing = { replaceTrigger: "7.1", disks, origin: { ...TEMPLATE, hardwareVersion: 10 } };
  expect(check({ scsiType: "lsilogic" }, { hasCsi: true, existing }).grows).toBe(false);
  const warnings = (hasCsi: boolean) =>
    csiWarnings(new Map([["w01", { needs: { record, existing, hasCsi } }]]));
  expect([warnings(true), warnings(false)]).toEqual([[expect.stringContaining("which w01 lack")], []]);
});

test("only Ubuntu's OVA gets vApp data, which sends cloud-init to guestinfo", () => {
  const data = parse(atob(vappOf({ ...TEMPLATE, needsCdrom: true }).properties["user-data"]));
  expect(data.bootcmd).toEqual([
    expect.stringMatching(/datasource_list: \[VMware, None\].*cloud-init clean/s),
  ]);
  expect([vappOf(TEMPLATE), vappOf({ ...TEMPLATE, needsCdrom: true, guestId: "rhel9_64Guest" })]).toEqual([
    undefined,
    undefined,
  ]);
});
