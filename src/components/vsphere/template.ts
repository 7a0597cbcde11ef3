import type { Disk, Template } from "../../state/machine.js";

/** The part of `getVirtualMachine`'s result that drover reads. */
export interface FoundMachine {
  id: string;
  guestId: string;
  firmware?: string;
  efiSecureBootEnabled?: boolean;
  scsiType: string;
  hardwareVersion?: number;
  networkInterfaceTypes?: string[];
  disks?: Disk[];
  vappTransports?: string[];
}

/** The SCSI controller takes this unit itself. A look-up counts it, and a VM's inputs do not. */
const CONTROLLER_UNIT = 7;

export function templateOf(found: FoundMachine): Template {
  return {
    id: found.id,
    guestId: found.guestId,
    firmware: found.firmware,
    efiSecureBootEnabled: found.efiSecureBootEnabled,
    scsiType: found.scsiType,
    hardwareVersion: found.hardwareVersion,
    adapterType: found.networkInterfaceTypes?.[0],
    disks: (found.disks ?? []).map(({ size, unitNumber, thinProvisioned, eagerlyScrub }, index) => ({
      label: `disk${index}`,
      size,
      unitNumber: unitNumber > CONTROLLER_UNIT ? unitNumber - 1 : unitNumber,
      thinProvisioned,
      eagerlyScrub,
    })),
    needsCdrom: found.vappTransports?.includes("iso") ?? false,
  };
}
