import { InputError } from "../../model/errors.js";
import { groupKey } from "../../model/lookup.js";
import type { NodeRecord } from "../../model/roster.js";
import type { Group } from "../../model/spec.js";
import type { Disk, MachineState, Template } from "../../state/machine.js";

/** Of the one SCSI controller that drover uses. */
const UNITS = 15;
const THIN = { thinProvisioned: true, eagerlyScrub: false };

function refusal(group: Group, message: string, remedy: string): InputError {
  return new InputError([{ key: groupKey(group.name, "disk"), message, remedy }]);
}

/** Refuses, before any VM is deleted, a system disk that the template can't give. */
export function checkClone(record: NodeRecord, group: Group, template: Template, linked: boolean): void {
  const size = template.disks[0]?.size;
  const wanted = record.diskGiB;
  if (size === undefined && wanted === undefined) {
    const message = `${record.name}'s template shows no disk: it is an OVF item, or its disk is not on SCSI controller 0`;
    throw refusal(group, message, "Set `disk` to at least an OVF item's size, or move the template's disk.");
  }
  if (size === undefined || wanted === undefined) return;
  if (wanted < size) {
    const message = `${record.name} can't have ${wanted} GiB, as its template's disk has ${size} GiB`;
    throw refusal(group, message, `Ask for at least ${size}Gi, or leave \`disk\` out.`);
  }
  if (linked && wanted !== size) {
    const message = `${record.name} is a linked clone, so its disk must be the template's ${size} GiB`;
    throw refusal(group, message, "Leave `disk` out, or turn `linkedClone` off.");
  }
}

/** The disks of a fresh clone: the template's, then the group's extra ones. */
export function cloneDisks(record: NodeRecord, group: Group, template: Template, leastGiB = 0): Disk[] {
  const [system = { label: "disk0", size: 1, unitNumber: 0, ...THIN }, ...others] = template.disks;
  const copied = [{ ...system, size: Math.max(system.size, record.diskGiB ?? leastGiB) }, ...others];
  const firstFree = Math.max(...copied.map((disk) => disk.unitNumber)) + 1;
  if (firstFree + group.extraDisksGiB.length > UNITS) {
    const message = `${record.name}'s SCSI controller has room for ${UNITS - firstFree} more disks`;
    throw new InputError([
      { key: groupKey(group.name, "extraDisks"), message, remedy: "Ask for fewer, larger ones." },
    ]);
  }
  const extra = group.extraDisksGiB.map((size, at) => ({
    label: `disk${copied.length + at}`,
    size,
    unitNumber: firstFree + at,
    ...THIN,
  }));
  return [...copied, ...extra];
}

/** A living VM's disks with the system disk grown, or undefined when it need not grow. */
export function grownDisks(record: NodeRecord, group: Group, living: MachineState): Disk[] | undefined {
  const [system, ...others] = living.disks;
  if (!system || record.diskGiB === undefined || record.diskGiB <= system.size) return undefined;
  if (living.linkedClone) {
    const message = `${record.name} is a linked clone, whose disk can't grow`;
    throw refusal(group, message, "Turn `linkedClone` off and replace the node.");
  }
  // The provider detaches every disk that is in state and not in the inputs, and rejects their labels there.
  if (living.foreignDisks.length > 0) {
    throw refusal(
      group,
      `growing ${record.name}'s disk would detach ${living.foreignDisks.join(", ")}`,
      "Replace the node, or drain it and run `pulumi refresh` once its volumes have left.",
    );
  }
  return [{ ...system, size: record.diskGiB }, ...others];
}
