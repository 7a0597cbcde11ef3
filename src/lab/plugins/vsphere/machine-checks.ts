import { holdsUnknown, type Properties } from "../values.js";
import type { Inventory, Item } from "./inventory.js";
import type { DiskRecord } from "./records.js";

export const FOREIGN_LABEL = "orphaned_disk_";

export interface Inputs {
  name?: string;
  resourcePoolId?: string;
  hostSystemId?: string;
  datastoreId?: string;
  datastoreClusterId?: string;
  folder?: string;
  guestId?: string;
  clone?: { templateUuid: string; linkedClone?: boolean };
  disks?: DiskRecord[];
  networkInterfaces?: { networkId: string; macAddress?: string }[];
  cdroms?: { clientDevice?: boolean }[];
  extraConfig?: Record<string, string>;
}

/** What the provider's schema rejects. */
export function checkInputs({ resourcePoolId, datastoreId, datastoreClusterId, disks }: Inputs): string[] {
  const labels = Array.isArray(disks) ? disks.map(({ label }) => label) : [];
  return [
    resourcePoolId === undefined && "Missing required property 'resourcePoolId'",
    datastoreId && datastoreClusterId && '"datastore_id": conflicts with datastore_cluster_id',
    labels.some((label) => label?.startsWith(FOREIGN_LABEL)) &&
      `disk label cannot start with "${FOREIGN_LABEL}"`,
  ].filter((failure) => typeof failure === "string");
}

/** What the provider rejects whenever it plans. */
export function checkDevices(properties: Properties): void {
  const { disks = [], networkInterfaces = [] }: Inputs = properties;
  if (networkInterfaces.length === 0) throw new Error("network_interface parameter is required");
  if (holdsUnknown(disks)) return;
  if (disks.length === 0) throw new Error("there must be at least one disk specified");
  if (new Set(disks.map(({ label }) => label)).size < disks.length) throw new Error("disk: duplicate name");
  const units = new Set(disks.map(({ unitNumber }) => unitNumber ?? 0));
  if (units.size < disks.length) throw new Error("disk: duplicate SCSI unit_number");
  if (!units.has(0)) throw new Error("at least one disk must have a unit_number of 0");
  if (Math.max(...units) > 14)
    throw new Error("unit_number too high: the maximum is 14 with 1 SCSI controller");
}

/** Returns the template. A content library's items are not validated. */
export function checkClone({ items }: Inventory, { clone, guestId, disks, cdroms }: Inputs): Item {
  if (!clone) throw new Error("the stand-in makes only clones");
  const source = items.find((item) => item.template && item.id === clone.templateUuid);
  if (!source?.template) {
    throw new Error(`cannot locate virtual machine or template with UUID "${clone.templateUuid}"`);
  }
  if (source.kind === "library item") return source;
  const { template } = source;
  if (guestId !== template.guestId) {
    throw new Error(`invalid guest ID "${guestId ?? ""}" for clone. Please set it to "${template.guestId}"`);
  }
  const size = disks?.[0]?.size ?? 0;
  if (clone.linkedClone && size !== template.diskGiB) {
    throw new Error(
      `disk must be the exact size of source when using linked_clone (expected: ${template.diskGiB} GiB)`,
    );
  }
  if (size < template.diskGiB) {
    throw new Error(
      `disk must be at least the same size of source when cloning (expected: >= ${template.diskGiB} GiB)`,
    );
  }
  if (template.vappTransports.join() === "iso" && !cdroms?.some((cdrom) => cdrom.clientDevice)) {
    throw new Error("this virtual machine requires a client CDROM device to deliver vApp properties");
  }
  return source;
}

export function checkFolder({ items }: Inventory, folder: unknown): void {
  const exists = items.some(({ kind, path }) => kind === "folder" && path.endsWith(`/vm/${folder}`));
  if (folder && !exists) throw new Error(`folder '${folder}' not found`);
}

export function checkHost({ deadHosts }: Inventory, host: unknown): void {
  if (deadHosts.includes(String(host))) {
    throw new Error("Unable to communicate with the remote host, since it is disconnected.");
  }
}

/** Finds the objects that a new VM names, and picks a host and a datastore where DRS would. */
export function place(inventory: Inventory, inputs: Inputs): Properties {
  const item = (id: string | undefined): Item => {
    const found = inventory.items.find((each) => each.id === id);
    if (!found)
      throw new Error(`The object '${id}' has already been deleted or has not been completely created`);
    return found;
  };
  for (const { networkId } of inputs.networkInterfaces ?? []) item(networkId);
  checkFolder(inventory, inputs.folder);
  const root = item(inputs.resourcePoolId).path.replace(/\/Resources.*/, "/Resources");
  const rootId = inventory.items.find(({ path }) => path === root)?.id;
  const hosts = inventory.items.find(({ resourcePoolId }) => resourcePoolId === rootId)?.hosts ?? [];
  const hostSystemId = inputs.hostSystemId ?? hosts[0];
  if (!hosts.includes(String(hostSystemId)))
    throw new Error(`host ID "${hostSystemId}" is not a member of the pool`);
  checkHost(inventory, hostSystemId);
  // With no datastore or datastore cluster given, the provider leaves a clone on its template's datastore.
  const templates = inventory.items.find(({ kind }) => kind === "datastore");
  const storage = item(inputs.datastoreId ?? inputs.datastoreClusterId ?? templates?.id);
  return { hostSystemId, datastoreId: storage.datastores?.[0] ?? storage.id };
}
