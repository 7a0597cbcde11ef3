import { randomUUID } from "node:crypto";
import { type Fault, type Item, type Kind, nameOf, type TemplateSettings } from "./inventory.js";
import { type MachineRecord, Records } from "./records.js";

/** Loaded only for a VM that has a guest. */
export const guests = () => import("../../guests.js");

/** The stand-in vCenter, with what an administrator or an accident can do to it behind Pulumi's back. */
export class VCenter extends Records {
  item(kind: Kind, name: string): Item {
    const found = this.inventory().items.find((item) => item.kind === kind && nameOf(item) === name);
    if (!found) throw new Error(`the stand-in vCenter has no ${kind} "${name}"`);
    return found;
  }

  machine(name: string): MachineRecord {
    const found = this.machines.named(name);
    if (!found) throw new Error(`the stand-in vCenter has no VM "${name}"`);
    return found;
  }

  /** A VM whose guest was removed has vanished with it. */
  async living(id: string): Promise<MachineRecord | undefined> {
    const machine = this.machines.withId(id);
    if (!machine?.booted || (await (await guests()).guestState(machine.name)) !== "absent") return machine;
    this.forget(machine);
    return undefined;
  }

  /** The same name with a new id, which is returned. */
  rebuildTemplate(name: string, settings: Partial<TemplateSettings> = {}): string {
    const old = this.item("vm", name);
    const rebuilt = { ...old, id: randomUUID(), template: old.template && { ...old.template, ...settings } };
    this.edit((inventory) => {
      inventory.items = inventory.items.map((item) => (item.id === old.id ? rebuilt : item));
    });
    return rebuilt.id;
  }

  deleteTemplate(name: string): void {
    this.deleteItem("vm", name);
  }

  deleteItem(kind: Kind, name: string): void {
    const { id } = this.item(kind, name);
    this.edit((inventory) => {
      inventory.items = inventory.items.filter((item) => item.id !== id);
    });
  }

  /** As DRS and Storage DRS do. `pool` names a compute cluster or a host. */
  moveMachine(name: string, to: { pool?: string; datastore?: string }): void {
    const machine = this.machine(name);
    if (to.pool) {
      const { resourcePoolId, hosts } = this.compute(to.pool);
      Object.assign(machine.settings, { resourcePoolId, hostSystemId: hosts?.at(-1) });
    }
    if (to.datastore) machine.settings.datastoreId = this.item("datastore", to.datastore).id;
    this.machines.save(machine);
  }

  async deleteMachine(name: string): Promise<void> {
    const machine = this.machine(name);
    if (machine.booted) await (await guests()).deleteGuest(name);
    this.forget(machine);
  }

  /** As a backup product does. The attributes are by name. */
  tagMachine(name: string, tag: string, attributes: Record<string, string>): void {
    const machine = this.machine(name);
    const { settings } = machine;
    const values = Object.entries(attributes).map(([key, value]) => [
      this.item("custom attribute", key).id,
      value,
    ]);
    settings.tags = [...((settings.tags ?? []) as string[]), this.item("tag", tag).id];
    settings.customAttributes = { ...(settings.customAttributes ?? {}), ...Object.fromEntries(values) };
    this.machines.save(machine);
  }

  /** As CSI does. Returns the disk's path. */
  attachDisk(name: string, sizeGiB = 5): string {
    const machine = this.machine(name);
    const path = `fcd/${randomUUID()}.vmdk`;
    const unitNumber = Math.max(...machine.disks.map((disk) => disk.unitNumber ?? 0)) + 1;
    machine.disks.push({ label: "", path, size: sizeGiB, unitNumber, thinProvisioned: true });
    this.machines.save(machine);
    return path;
  }

  detachDisk(name: string, path: string): void {
    const machine = this.machine(name);
    this.machines.save({ ...machine, disks: machine.disks.filter((disk) => disk.path !== path) });
  }

  /** A host, or all of a compute cluster, stops answering. vCenter still lists it and its VMs. */
  async killHost(pool: string): Promise<void> {
    const { hosts = [] } = this.compute(pool);
    this.edit(({ deadHosts }) => deadHosts.push(...hosts));
    for (const { name, booted, settings } of this.machines.all()) {
      const hit = booted && hosts.includes(String(settings.hostSystemId));
      if (hit) await (await guests()).powerOff(name, { hard: true });
    }
  }

  /** Makes matching calls fail or hang until `clearFaults` is called. */
  injectFault(fault: Fault): void {
    this.edit(({ faults }) => faults.push(fault));
  }

  clearFaults(): void {
    this.edit(({ faults }) => faults.splice(0));
  }

  /** Takes a VM out of the records and out of its rules. */
  forget(machine: MachineRecord): void {
    this.machines.remove(machine);
    for (const rule of this.rules.all().filter((each) => each.virtualMachineIds.includes(machine.id))) {
      this.rules.save({
        ...rule,
        virtualMachineIds: rule.virtualMachineIds.filter((id) => id !== machine.id),
      });
    }
  }

  private compute(name: string): Item {
    const isHost = this.inventory().items.some((item) => item.kind === "host" && nameOf(item) === name);
    return this.item(isHost ? "host" : "cluster", name);
  }
}
