import { describe, expect, test } from "vitest";
import { checkMachine, Site } from "../../../src/components/vsphere/index.js";
import { templateOf } from "../../../src/components/vsphere/template.js";
import { machineStateOf } from "../../../src/state/machine.js";

const disk = (label: string, size: number, unitNumber = 0) => ({
  label,
  size,
  unitNumber,
  thinProvisioned: false,
  eagerlyScrub: true,
});
const template = templateOf({
  id: "new",
  guestId: "g",
  scsiType: "pvscsi",
  disks: [disk("Hard disk 1", 20)],
});
const stored = (more = {}) =>
  machineStateOf({
    uuid: "u",
    replaceTrigger: "7.1",
    clone: { templateUuid: "old" },
    disks: [disk("disk0", 15)],
    ...more,
  });

function check({ record = {}, group = {}, linkedClone = false, ...rest } = {}) {
  return checkMachine({
    site: new Site({ template: "kube", linkedClone, pools: [] }),
    record: { name: "w01", serial: 7, generation: 1, ...record },
    group: { name: "big", extraDisksGiB: [], ...group },
    pool: {},
    template,
    ...rest,
  });
}

describe("a clone's disks", () => {
  test("keep the template's provisioning and units, and extra ones follow", () => {
    const two = templateOf({ id: "t", disks: [disk("a", 20), disk("b", 8, 8)] });
    expect(check({ template: two, record: { diskGiB: 40 }, group: { extraDisksGiB: [5] } }).disks).toEqual([
      disk("disk0", 40),
      disk("disk1", 8, 7),
      { label: "disk2", size: 5, unitNumber: 8, thinProvisioned: true, eagerlyScrub: false },
    ]);
  });

  test.each([
    [
      "smaller than the template's",
      { record: { diskGiB: 10 } },
      /cluster.groups.big.disk: .*template's disk has 20 GiB/,
    ],
    ["larger in a linked clone", { record: { diskGiB: 30 }, linkedClone: true }, /linked clone/],
    ["of unknown size", { template: { id: "ovf", disks: [] } }, /shows no disk/],
    [
      "more than the controller holds",
      { group: { extraDisksGiB: Array(15).fill(1) } },
      /extraDisks: .*room for 14/,
    ],
  ])("are refused when %s", (_, needs, message) => {
    expect(() => check(needs)).toThrow(message);
  });
});

describe("a VM that exists", () => {
  test("does not grow because its template did", () => {
    expect(check({ existing: stored(), record: { diskGiB: 15 } })).toMatchObject({
      grows: false,
      disks: [{ size: 20 }],
    });
  });

  test("grows its system disk alone, whatever the group's extra disks are today", () => {
    const existing = stored({ disks: [disk("disk0", 15), disk("disk1", 3, 1)] });
    expect(check({ existing, record: { diskGiB: 18 }, group: { extraDisksGiB: [9, 9] } })).toMatchObject({
      grows: true,
      disks: [disk("disk0", 18), disk("disk1", 3, 1)],
    });
  });

  test("refuses to grow while state holds a CSI disk, which a replacement does not mind", () => {
    const existing = stored({
      disks: [disk("disk0", 15), { ...disk("orphaned_disk_0", 5, 1), path: "fcd/a.vmdk" }],
    });
    expect(() => check({ existing, record: { diskGiB: 30 } })).toThrow(
      "growing w01's disk would detach fcd/a.vmdk",
    );
    expect(check({ existing, record: { diskGiB: 30, generation: 2 } }).disks).toEqual([disk("disk0", 30)]);
  });

  test("refuses to grow when it is a linked clone", () => {
    const existing = stored({ clone: { templateUuid: "old", linkedClone: true } });
    expect(() => check({ existing, record: { diskGiB: 30 } })).toThrow(/linked clone, whose disk can't grow/);
  });

  test("outlives its template, but can't be replaced without it", () => {
    expect(check({ existing: stored(), template: undefined }).source.id).toBe("old");
    expect(() => check({ existing: stored(), template: undefined, record: { generation: 2 } })).toThrow(
      'env.template: vCenter has no template "kube" to clone w01 from',
    );
  });
});
