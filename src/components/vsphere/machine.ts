import * as pulumi from "@pulumi/pulumi";
import type { Pool } from "../../model/environment.js";
import { InputError } from "../../model/errors.js";
import { groupKey } from "../../model/lookup.js";
import type { NodeRecord } from "../../model/roster.js";
import type { Group } from "../../model/spec.js";
import type { Disk, MachineState, Tagging, Template } from "../../state/machine.js";
import { untraced } from "../untraced.js";
import { checkClone, cloneDisks, grownDisks } from "./disks.js";
import { raisedHardwareVersion, templateProblems, vappOf } from "./fitness.js";
import { LIVE_INPUTS, STEADY_INPUTS } from "./inputs.js";
import { type Transform, VirtualMachine, type VirtualMachineArgs } from "./resources.js";
import type { Site } from "./site.js";

export interface MachineArgs {
  site: Site;
  record: NodeRecord;
  group: Group;
  pool: Pool;
  /** Undefined when it has been deleted, which only a VM that stays can bear. */
  template: Template | undefined;
  /** The cluster has the vSphere CSI driver. */
  hasCsi?: boolean;
  /** What a clone's first disk has at least, if the group names no size. */
  leastDiskGiB?: number;
  /** The port group of the node network. */
  network: string;
  /** One for each card: the node network's, then those of `group.extraNetworks`. */
  macAddresses: string[];
  extraConfig: Record<string, pulumi.Input<string>>;
  existing?: MachineState;
  /** The tags or custom attributes that `existing` is to have. What is left out stays as it is. */
  retagging?: Partial<Tagging>;
  transform?: Transform<VirtualMachineArgs>;
}

type Needs = Pick<
  MachineArgs,
  "site" | "record" | "group" | "pool" | "template" | "existing" | "hasCsi" | "leastDiskGiB"
>;

function replaceTrigger(record: NodeRecord): string {
  return `${record.serial}.${record.generation}`;
}

/** Decides what a VM is made from. It throws whatever `createMachine` would refuse, and registers nothing. */
export function checkMachine(needs: Needs): { source: Template; disks: Disk[]; grows: boolean } {
  const { site, record, group, pool, template, existing } = needs;
  const living = existing?.replaceTrigger === replaceTrigger(record) ? existing : undefined;
  const source = template ?? living?.origin;
  const name = group.template ?? pool.template ?? site.environment.template;
  const key = group.template ? groupKey(group.name, "template") : site.templateKey(name);
  if (!source) {
    throw new InputError([
      {
        key,
        message: `vCenter has no template "${name}" to clone ${record.name} from`,
        remedy: "Check the name or inventory path, and that the vCenter user may see it.",
      },
    ]);
  }
  if (!living) {
    const problems = templateProblems(source, pool, needs.hasCsi ?? false, key);
    if (problems.length > 0) throw new InputError(problems);
    checkClone(record, group, source, site.environment.linkedClone);
  }
  const grown = living && grownDisks(record, group, living);
  const disks = grown ?? (template ? cloneDisks(record, group, template, needs.leastDiskGiB) : source.disks);
  return { source, disks, grows: grown !== undefined };
}

/**
 * The inputs describe the VM as it would be cloned today, and `ignoreChanges` hides them from one that
 * exists. The engine drops `ignoreChanges` for a replacement, so that one, even by `--replace`, is current.
 */
export function createMachine(
  resourceName: string,
  machine: MachineArgs,
  opts: pulumi.CustomResourceOptions = {},
): VirtualMachine {
  const { site, record, group, pool, retagging = {} } = machine;
  const { source, disks, grows } = checkMachine(machine);
  const placement = site.placement(pool);
  const args: VirtualMachineArgs = {
    name: record.name,
    replaceTrigger: replaceTrigger(record),
    resourcePoolId: placement.then((found) => found.resourcePoolId),
    hostSystemId: placement.then((found) => found.hostSystemId),
    datastoreId: placement.then((found) => found.datastoreId),
    datastoreClusterId: placement.then((found) => found.datastoreClusterId),
    folder: site.folder(),
    tags: retagging.tags ?? site.tags(),
    customAttributes: retagging.customAttributes ?? site.customAttributes(),
    // Hot-add stays off, so a change to these two always reboots, as the plan announces.
    numCpus: record.cpus,
    memory: record.memoryMiB,
    clone: { templateUuid: source.id, linkedClone: site.environment.linkedClone },
    guestId: source.guestId,
    firmware: source.firmware,
    efiSecureBootEnabled: source.efiSecureBootEnabled,
    scsiType: source.scsiType,
    hardwareVersion: raisedHardwareVersion(source, machine.hasCsi ?? false),
    vapp: vappOf(source),
    enableDiskUuid: true,
    cpuReservation: group.cpuReservation,
    memoryReservation: group.memoryReservation,
    storagePolicyId: group.storagePolicy && site.storagePolicy(group),
    // A disk that grows keeps the policy that it has.
    disks:
      group.storagePolicy && !grows
        ? disks.map((disk) => ({ ...disk, storagePolicyId: site.storagePolicy(group) }))
        : disks,
    networkInterfaces: site.networks(group, pool, machine.network).map((networkId, at) => ({
      networkId,
      adapterType: source.adapterType,
      useStaticMac: true,
      macAddress: machine.macAddresses[at],
    })),
    cdroms: source.needsCdrom ? [{ clientDevice: true }] : undefined,
    extraConfig: pulumi.secret(machine.extraConfig),
    // These wait for any address, never for cloud-init. First contact does the waiting.
    waitForGuestIpTimeout: 0,
    waitForGuestNetTimeout: 0,
  };
  const options: pulumi.CustomResourceOptions = {
    ...opts,
    deleteBeforeReplace: true,
    additionalSecretOutputs: ["extraConfig", ...(opts.additionalSecretOutputs ?? [])],
    ignoreChanges: [
      ...STEADY_INPUTS.filter((key) => !(grows && key === "disks")),
      ...(["tags", "customAttributes"] as const).filter((key) => !retagging[key]),
      ...(opts.ignoreChanges ?? []),
    ],
  };
  machine.transform?.(args, options);
  return untraced(() => new VirtualMachine(resourceName, args, options));
}

/**
 * Keeps a VM that is in state as it is, and marks it so that the provider is never asked to delete it.
 * Once a run has stored the mark, the next may leave the VM out. No other resource may take the alias's
 * URN in the same run.
 */
export function retireMachine(
  resourceName: string,
  { existing, alias }: { existing: MachineState; alias?: pulumi.URN },
  opts: pulumi.CustomResourceOptions = {},
): VirtualMachine {
  // The engine fills every input in from state. With none of its own, this can never create a VM.
  return new VirtualMachine(
    resourceName,
    { name: existing.name },
    {
      ...opts,
      aliases: [...(opts.aliases ?? []), ...(alias ? [alias] : [])],
      retainOnDelete: true,
      additionalSecretOutputs: ["extraConfig"],
      ignoreChanges: [...LIVE_INPUTS, ...STEADY_INPUTS],
    },
  );
}
