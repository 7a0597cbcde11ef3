import * as pulumi from "@pulumi/pulumi";
import type { Disk } from "../../state/machine.js";
import { MACHINE_TYPE, RULE_TYPE } from "../../state/names.js";
import type { STEADY_INPUTS } from "./inputs.js";
import { PLUGIN_VERSION } from "./plugin-version.js";

type Input<T> = pulumi.Input<T>;

/** Edits a resource's inputs and options in place, just before it is registered. */
export type Transform<Args> = (args: Args, opts: pulumi.CustomResourceOptions) => void;

/** The inputs that drover sets are typed. The provider's others may be added by a transform. */
export interface VirtualMachineArgs extends Partial<Record<(typeof STEADY_INPUTS)[number], unknown>> {
  name?: Input<string>;
  replaceTrigger?: Input<string>;
  resourcePoolId?: Input<string>;
  hostSystemId?: Input<string | undefined>;
  datastoreId?: Input<string | undefined>;
  datastoreClusterId?: Input<string | undefined>;
  folder?: Input<string | undefined>;
  numCpus?: Input<number>;
  /** MiB. */
  memory?: Input<number>;
  guestId?: Input<string>;
  firmware?: Input<string>;
  efiSecureBootEnabled?: Input<boolean>;
  scsiType?: Input<string>;
  enableDiskUuid?: Input<boolean>;
  clone?: { templateUuid: Input<string>; linkedClone?: Input<boolean>; timeout?: Input<number> };
  disks?: (Omit<Disk, "storagePolicyId"> & { storagePolicyId?: Input<string | undefined> })[];
  networkInterfaces?: {
    networkId: Input<string>;
    adapterType?: Input<string>;
    useStaticMac?: Input<boolean>;
    macAddress?: Input<string>;
  }[];
  cdroms?: { clientDevice: Input<boolean> }[];
  extraConfig?: Input<Record<string, Input<string>>>;
  tags?: Input<string[] | undefined>;
  customAttributes?: Input<Record<string, string> | undefined>;
  waitForGuestIpTimeout?: Input<number>;
  waitForGuestNetTimeout?: Input<number>;
}

/** Its `id` is the VM's BIOS UUID. */
export class VirtualMachine extends pulumi.CustomResource {
  declare readonly name: pulumi.Output<string>;
  declare readonly uuid: pulumi.Output<string>;
  declare readonly moid: pulumi.Output<string>;
  declare readonly numCpus: pulumi.Output<number>;
  declare readonly memory: pulumi.Output<number>;
  declare readonly disks: pulumi.Output<Disk[]>;

  constructor(name: string, args: VirtualMachineArgs, opts: pulumi.CustomResourceOptions = {}) {
    const outputs = Object.fromEntries(
      ["name", "uuid", "moid", "numCpus", "memory", "disks"].map((key) => [key, undefined]),
    );
    super(MACHINE_TYPE, name, { ...outputs, ...args }, { version: PLUGIN_VERSION, ...opts });
  }
}

export interface RuleArgs {
  name: Input<string>;
  computeClusterId: Input<string>;
  virtualMachineIds: Input<string>[];
  enabled?: Input<boolean>;
  mandatory?: Input<boolean>;
}

/** A DRS rule that keeps VMs on different hosts. */
export class Rule extends pulumi.CustomResource {
  declare readonly name: pulumi.Output<string>;
  declare readonly virtualMachineIds: pulumi.Output<string[]>;

  constructor(name: string, args: RuleArgs, opts: pulumi.CustomResourceOptions = {}) {
    super(RULE_TYPE, name, args, { version: PLUGIN_VERSION, ...opts });
  }
}
