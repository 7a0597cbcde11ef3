/** What the state holds of a VM. */

export interface Disk {
  label: string;
  /** GiB. */
  size: number;
  unitNumber: number;
  thinProvisioned: boolean;
  eagerlyScrub: boolean;
  storagePolicyId?: string;
}

/** What a clone must repeat, since the provider's defaults overwrite whatever is left out. */
export interface Template {
  id: string;
  /** These are unknown for an OVF item of a content library, which also shows no disks. */
  guestId?: string;
  firmware?: string;
  efiSecureBootEnabled?: boolean;
  scsiType?: string;
  adapterType?: string;
  hardwareVersion?: number;
  /** It is a content library's item of the type VM template. */
  isLibraryTemplate?: boolean;
  disks: Disk[];
  /** vApp properties that travel on an ISO, as in Ubuntu's cloud OVA, need a client CD-ROM. */
  needsCdrom: boolean;
}

/** The ids of tags and custom attributes that the environment once listed, and that VMs may still bear. */
export interface Unlisted {
  tags: string[];
  customAttributes: string[];
}

export const NOTHING_UNLISTED: Unlisted = { tags: [], customAttributes: [] };

/** A VM's tags and the values of its custom attributes, by id, whoever has set them. */
export interface Tagging {
  tags: string[];
  customAttributes: Record<string, string>;
}

/** A VM as the stack's state has it. */
export interface MachineState extends Tagging {
  id: string;
  name: string;
  extraConfig: Record<string, string>;
  cpus: number;
  memoryMiB: number;
  /** Of the system disk. */
  diskGiB: number;
  /** Those that it was cloned with, the system disk first. */
  disks: Disk[];
  /** Paths of the disks that something else attached, such as CSI. */
  foreignDisks: string[];
  replaceTrigger: string;
  linkedClone: boolean;
  /** The template as this VM shows it, for when the template itself is gone. */
  origin: Template;
}

interface Outputs extends Partial<Tagging> {
  id?: string;
  uuid: string;
  name: string;
  extraConfig?: Record<string, string>;
  numCpus: number;
  memory: number;
  disks?: (Disk & { path?: string })[];
  replaceTrigger?: string;
  clone?: { templateUuid: string; linkedClone?: boolean };
  guestId?: string;
  firmware?: string;
  efiSecureBootEnabled?: boolean;
  scsiType?: string;
  hardwareVersion?: number;
  networkInterfaces?: { adapterType?: string }[];
  cdroms?: { clientDevice?: boolean }[];
}

/** The provider gives this label to a disk that it finds on a VM, after an update as well as a refresh. */
const FOREIGN_LABEL = "orphaned_disk_";

/** Reads a VirtualMachine's outputs, with their secrets unwrapped. */
export function machineStateOf(outputs: Record<string, unknown>): MachineState {
  const vm = outputs as unknown as Outputs;
  const foreign = (vm.disks ?? []).filter((disk) => disk.label.startsWith(FOREIGN_LABEL));
  const disks = (vm.disks ?? [])
    .filter((disk) => !foreign.includes(disk))
    .map(({ label, size, unitNumber, thinProvisioned, eagerlyScrub, storagePolicyId }) => ({
      label,
      size,
      unitNumber,
      thinProvisioned,
      eagerlyScrub,
      ...(storagePolicyId && { storagePolicyId }),
    }));
  return {
    id: vm.id ?? vm.uuid,
    name: vm.name,
    extraConfig: vm.extraConfig ?? {},
    tags: vm.tags ?? [],
    customAttributes: vm.customAttributes ?? {},
    cpus: vm.numCpus,
    memoryMiB: vm.memory,
    diskGiB: disks[0]?.size ?? 0,
    disks,
    foreignDisks: foreign.map((disk) => disk.path ?? disk.label),
    replaceTrigger: vm.replaceTrigger ?? "",
    linkedClone: vm.clone?.linkedClone ?? false,
    origin: {
      id: vm.clone?.templateUuid ?? "",
      guestId: vm.guestId,
      firmware: vm.firmware,
      efiSecureBootEnabled: vm.efiSecureBootEnabled,
      scsiType: vm.scsiType,
      hardwareVersion: vm.hardwareVersion,
      adapterType: vm.networkInterfaces?.[0]?.adapterType,
      disks,
      needsCdrom: vm.cdroms?.some((cdrom) => cdrom.clientDevice) ?? false,
    },
  };
}
