import { randomInt, randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import type { Call, ResourceType } from "../plugin.js";
import { holdsUnknown, type Properties, rootOf, UNKNOWN } from "../values.js";
import { type Fault, nameOf } from "./inventory.js";
import * as checks from "./machine-checks.js";
import { changes, DEFAULTS, desired, needsRestart, retagged } from "./machine-diff.js";
import type { DiskRecord, MachineRecord } from "./records.js";
import { guests, type VCenter } from "./vcenter.js";

function disksOf(properties: Properties): DiskRecord[] {
  return (properties.disks as DiskRecord[] | undefined) ?? [];
}

/** The provider's read, which also ends every create and update. It adopts the disks that it finds. */
function outputsOf({ id, settings, disks }: MachineRecord): Properties {
  let found = 0;
  const adopt = (disk: DiskRecord) => ({
    ...disk,
    label: checks.FOREIGN_LABEL + found++,
    keepOnRemove: true,
  });
  return { ...settings, id, uuid: id, disks: disks.map((disk) => (disk.label ? disk : adopt(disk))) };
}

function sizeOf({ settings, disks }: MachineRecord) {
  return { cpus: Number(settings.numCpus), memoryMiB: Number(settings.memory), diskGiB: disks[0]?.size ?? 0 };
}

export class Machines implements ResourceType {
  constructor(
    private readonly vcenter: VCenter,
    private readonly boots: boolean,
  ) {}

  check({ news }: Call): string[] {
    return checks.checkInputs(news);
  }

  diff(call: Call) {
    checks.checkDevices(desired(call));
    return changes(call);
  }

  async create({ name: resourceName, news, preview }: Call) {
    const inputs: checks.Inputs = news;
    const inventory = this.vcenter.inventory();
    checks.checkDevices(news);
    const source = holdsUnknown(inputs.clone) ? undefined : checks.checkClone(inventory, inputs);
    if (preview) return { id: "", outputs: { ...DEFAULTS, ...news, uuid: UNKNOWN, moid: UNKNOWN } };

    const name = inputs.name ?? `${resourceName}-${randomUUID().slice(0, 7)}`;
    return this.act("clone", name, async () => {
      const { disks: _, ...given } = news;
      const { guestId, hardwareVersion } = source?.template ?? {};
      const inherited = { guestId, hardwareVersion, moid: `vm-${randomInt(1e8)}` };
      const machine: MachineRecord = {
        id: randomUUID(),
        name,
        image: source?.template?.image ?? "",
        booted: false,
        settings: { ...DEFAULTS, ...inherited, ...given, name, ...checks.place(inventory, inputs) },
        disks: disksOf(news).map((disk) => ({ ...disk, path: `${name}/${disk.label}.vmdk` })),
      };
      const namesake = this.vcenter.machines.named(name);
      if (namesake) await this.vcenter.living(namesake.id);
      this.vcenter.machines.add(machine);
      if (this.boots) await this.boot(machine, inputs);
      return { id: machine.id, outputs: outputsOf(machine) };
    });
  }

  async read({ id, oldInputs }: Call) {
    const machine = await this.vcenter.living(id);
    if (!machine) return undefined;
    const outputs = outputsOf(machine);
    const plain = Object.keys(oldInputs).filter((key) => key in outputs && typeof outputs[key] !== "object");
    return {
      outputs,
      inputs: { ...oldInputs, ...Object.fromEntries(plain.map((key) => [key, outputs[key]])) },
    };
  }

  async update(call: Call): Promise<Properties> {
    const wanted = desired(call);
    if (call.preview) return wanted;
    const changed = [...new Set(changes(call).map(({ path }) => rootOf(path)))];
    if (changed.includes("name")) throw new Error("the stand-in can't rename a VM");
    return this.act("reconfigure", String(call.olds.name), async () => {
      const machine = await this.reach(call.id);
      checks.checkFolder(this.vcenter.inventory(), wanted.folder);
      const tagging = retagged(machine.settings, call.olds, wanted);
      for (const key of changed.filter((each) => each !== "disks"))
        machine.settings[key] = tagging[key] ?? wanted[key];
      if (changed.includes("disks")) this.applyDisks(machine, disksOf(call.olds), disksOf(wanted));
      const guest = machine.booted ? await guests() : undefined;
      const apply = async () => {
        this.vcenter.machines.save(machine);
        await guest?.resizeGuest(machine.name, sizeOf(machine));
      };
      if (!needsRestart(call.olds, wanted, changed)) await apply();
      else {
        await this.vcenter.during({ actor: "vsphere", action: "restart", name: machine.name }, async () => {
          await guest?.powerOff(machine.name, { hard: false });
          await apply();
          await guest?.powerOn(machine.name);
        });
      }
      return outputsOf(machine);
    });
  }

  async delete({ id, olds }: Call): Promise<void> {
    await this.act("delete", String(olds.name), async () => {
      const machine = await this.reach(id);
      // Only the disks that state knows to keep are detached. The others go with the VM.
      for (const disk of disksOf(olds).filter(({ keepOnRemove }) => keepOnRemove)) this.detach(machine, disk);
      await this.vcenter.deleteMachine(machine.name);
    });
  }

  private async boot(
    machine: MachineRecord,
    { extraConfig = {}, networkInterfaces }: checks.Inputs,
  ): Promise<void> {
    const { name, image: template } = machine;
    const guestinfo = Object.fromEntries(
      Object.entries(extraConfig).filter(([key]) => key.startsWith("guestinfo.")),
    );
    const { items } = this.vcenter.inventory();
    const [first, ...extraCards] = (networkInterfaces ?? []).map(({ networkId, macAddress: mac }) => ({
      mac,
      portGroup: items.filter(({ id }) => id === networkId).map(nameOf)[0],
    }));
    const devices = { ...first, extraCards, extraDisksGiB: machine.disks.slice(1).map(({ size }) => size) };
    try {
      await (await guests()).createGuest({ name, template, guestinfo, ...devices, ...sizeOf(machine) });
    } catch (error) {
      this.vcenter.forget(machine);
      throw error;
    }
    this.vcenter.machines.save({ ...machine, booted: true });
  }

  private applyDisks(machine: MachineRecord, before: DiskRecord[], after: DiskRecord[]): void {
    for (const disk of before) {
      if (!after.some(({ label }) => label === disk.label)) this.detach(machine, disk);
    }
    for (const { label, size, unitNumber, thinProvisioned } of after) {
      const present = machine.disks.find((disk) => disk.label === label);
      if (present) present.size = size;
      else
        machine.disks.push({
          label,
          size,
          unitNumber,
          thinProvisioned,
          path: `${machine.name}/${label}.vmdk`,
        });
    }
  }

  private detach(machine: MachineRecord, { label, path }: DiskRecord): void {
    if (!machine.disks.some((disk) => disk.path === path))
      throw new Error(`${label}: cannot find disk device`);
    machine.disks = machine.disks.filter((disk) => disk.path !== path);
    this.vcenter.note({ actor: "vsphere", action: "detach", name: machine.name, phase: "end", detail: path });
  }

  private async reach(id: string): Promise<MachineRecord> {
    const machine = await this.vcenter.living(id);
    if (!machine) throw new Error(`cannot locate virtual machine with UUID "${id}"`);
    checks.checkHost(this.vcenter.inventory(), machine.settings.hostSystemId);
    return machine;
  }

  private act<T>(action: Fault["action"], name: string, work: () => Promise<T>): Promise<T> {
    const fault = () =>
      this.vcenter.inventory().faults.find((each) => each.action === action && each.name === name);
    return this.vcenter.during({ actor: "vsphere", action, name }, async () => {
      if (fault()?.mode === "fail") throw new Error(`injected fault: the ${action} of ${name} failed`);
      const result = await work();
      while (fault()?.mode === "hang") await sleep(100);
      return result;
    });
  }
}
