import type { Disk } from "./resources.js";

/** What a clone must repeat, since the provider's defaults overwrite whatever is left out. */
export interface Template {
  id: string;
  /** These are unknown for an OVF item of a content library, which also shows no disks. */
  guestId?: string;
  firmware?: string;
  efiSecureBootEnabled?: boolean;
  scsiType?: string;
  adapterType?: string;
  disks: Disk[];
  /** vApp properties that travel on an ISO, as in Ubuntu's cloud OVA, need a client CD-ROM. */
  needsCdrom: boolean;
}

/** The part of `getVirtualMachine`'s result that drover reads. */
export interface FoundMachine {
  id: string;
  guestId: string;
  firmware?: string;
  efiSecureBootEnabled?: boolean;
  scsiType: string;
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
