/** What the vSphere provider does for one node's VM, and the outputs that it gives. */
import type { NodeRecord } from "../../src/model/roster.js";
import { bootOf, Codebook } from "../../src/plan/index.js";
import { BOOT_KEY } from "../../src/state/names.js";
import { refuse } from "./disruption.js";
import type { Site, Vm } from "./site.js";
import type { Survey } from "./survey.js";

const TEMPLATE_GIB = 20;

export function outputsOf(vm: Vm, { serial, generation }: NodeRecord, extraConfig: unknown) {
  const { id, name, cpus, memoryMiB, diskGiB } = vm;
  const disks = [{ label: "disk0", size: diskGiB }];
  const replaceTrigger = `${serial}.${generation}`;
  return { id, name, numCpus: cpus, memory: memoryMiB, disks, replaceTrigger, extraConfig };
}

export function extraConfigOf({ spec, ledger }: Survey, record: NodeRecord, vm: Vm) {
  return { [BOOT_KEY]: JSON.stringify(new Codebook(spec, ledger).concealBoot(vm.boot, record.group)) };
}

export function providerOn(site: Site, { spec, plan, restore }: Survey, record: NodeRecord) {
  const { name, role, address, cpus, memoryMiB, diskGiB = TEMPLATE_GIB } = record;
  const { folder } = spec.environment;
  const living = () => {
    refuse(!site.vms.has(name) && "vCenter has no such VM");
    return site.vms.get(name) as Vm;
  };
  const reconfigure = () => {
    Object.assign(living(), { folder, diskGiB: Math.max(living().diskGiB, diskGiB) });
    site.note(name, "touch");
  };
  return {
    clone() {
      refuse(site.vms.has(name) && "vCenter has a VM of that name");
      site.vms.set(name, {
        ...{ id: `${name}@${site.run}`, name, role, address, cpus, memoryMiB, diskGiB, folder },
        ...{ isUp: true, hasJoined: false, hasServed: false, isAhead: false, isExpired: false },
        boot: bootOf(spec, record, plan.roster.cluster.templates),
        parts: {},
        holdsEndpoint: false,
        clonedIn: site.run,
        certifiedIn: { kubelet: 0, controlPlane: 0 },
      });
      site.note(name, "touch");
    },
    reconfigure,
    resize() {
      site.takeDown(living(), "restart");
      Object.assign(living(), { cpus, memoryMiB });
      reconfigure();
    },
    destroy() {
      const vm = living();
      if (restore && role === "master") site.note(name, "delete");
      else site.takeDown(vm, "delete");
      site.vms.delete(name);
    },
  };
}
