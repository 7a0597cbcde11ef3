import type { Properties } from "../values.js";
import { type Item, type Kind, nameOf } from "./inventory.js";
import { guests, type VCenter } from "./vcenter.js";

/** As govmomi's finder: a bare name is sought everywhere, and a path may start at its kind's folder. */
function find(items: Item[], kind: Kind, name: unknown): Item {
  const matches = items.filter(
    (item) =>
      item.kind === kind &&
      [nameOf(item), item.path, item.path.slice(1), item.path.split("/").slice(3).join("/")].includes(
        String(name),
      ),
  );
  if (matches.length > 1) throw new Error(`path '${name}' resolves to multiple ${kind}s`);
  if (!matches[0]) throw new Error(`${kind} '${name}' not found`);
  return matches[0];
}

function child(items: Item[], kind: Kind, parentId: unknown, name: unknown, missing: string): Item {
  const parent = items.find(({ id }) => id === parentId);
  const found = items.find((item) => item.kind === kind && item.path === `${parent?.path ?? ""}/${name}`);
  if (!found) throw new Error(missing);
  return found;
}

function describeTemplate({ id, template }: Item): Properties {
  const { diskGiB: size, image: _, ...settings } = template ?? {};
  const disks = [{ label: "Hard disk 1", size, unitNumber: 0, thinProvisioned: true, eagerlyScrub: false }];
  return {
    id,
    uuid: id,
    ...settings,
    efiSecureBootEnabled: false,
    networkInterfaceTypes: ["vmxnet3"],
    disks,
  };
}

/** What a container's tools would report. A QEMU machine has none, and its console is slow. */
async function addressesOf(name: string): Promise<string[]> {
  const { consoleExec, isMachine } = await guests();
  if (isMachine(name)) return [];
  return (await consoleExec(name, ["hostname", "--all-ip-addresses"]).catch(() => ""))
    .split(" ")
    .filter(Boolean);
}

async function getVirtualMachine(vcenter: VCenter, args: Properties): Promise<Properties> {
  const { name, uuid } = args;
  const { items } = vcenter.inventory();
  const id = uuid ?? vcenter.machines.named(String(name).split("/").at(-1) ?? "")?.id;
  const machine = typeof id === "string" ? await vcenter.living(id) : undefined;
  if (machine) {
    const { guestId, firmware, scsiType, numCpus, memory, tags, customAttributes } = machine.settings;
    // The provider reads only those keys of extraConfig that it is given.
    const asked = Object.entries(machine.settings.extraConfig ?? {}).filter(([key]) =>
      Object.hasOwn(args.extraConfig ?? {}, key),
    );
    const extras = { tags, customAttributes, extraConfig: Object.fromEntries(asked) };
    const cards = (machine.settings.networkInterfaces ?? []) as Properties[];
    const networkInterfaces = cards.map(({ networkId, macAddress }) => ({ networkId, macAddress }));
    const disks = machine.disks.map(
      ({ size, unitNumber, thinProvisioned = true, eagerlyScrub = false }, at) => ({
        label: `Hard disk ${at + 1}`,
        size,
        unitNumber,
        thinProvisioned,
        eagerlyScrub,
      }),
    );
    return {
      id,
      uuid: id,
      guestId,
      firmware,
      scsiType,
      numCpus,
      memory,
      disks,
      networkInterfaces,
      guestIpAddresses: machine.booted ? await addressesOf(machine.name) : [],
      ...extras,
    };
  }
  const template = uuid
    ? items.find((item) => item.kind === "vm" && item.id === uuid)
    : find(items, "vm", name);
  if (!template) throw new Error(`virtual machine with UUID "${uuid}" not found`);
  return describeTemplate(template);
}

const BY_NAME: Record<string, Kind> = {
  getDatacenter: "datacenter",
  getComputeCluster: "cluster",
  getHost: "host",
  getResourcePool: "resource pool",
  getDatastore: "datastore",
  getDatastoreCluster: "datastore cluster",
  getNetwork: "network",
  getContentLibrary: "library",
  getTagCategory: "tag category",
  getCustomAttribute: "custom attribute",
};

function lookUp(items: Item[], lookup: string, args: Properties): Properties {
  const { name, parentResourcePoolId: parentPool } = args;
  if (lookup === "getFolder") return { id: find(items, "folder", args.path).id };
  if (lookup === "getPolicy")
    return {
      id: child(items, "storage policy", undefined, name, `no pbm profile found with name: "${name}"`).id,
    };
  if (lookup === "getTag") {
    return { id: child(items, "tag", args.categoryId, name, `tag name "${name}" not found in category`).id };
  }
  if (lookup === "getContentLibraryItem") {
    const missing = `unable to find content library item (${name})`;
    return { id: child(items, "library item", args.libraryId, name, missing).id, type: "ovf" };
  }
  if (lookup === "getResourcePool" && parentPool) {
    const missing = `resource pool "${name}" not found under parent resource pool "${parentPool}"`;
    return { id: child(items, "resource pool", parentPool, name, missing).id };
  }
  const kind = BY_NAME[lookup];
  if (!kind) throw new Error(`the stand-in plugin has no function ${lookup}`);
  const { id, resourcePoolId, datastores } = find(items, kind, name);
  return { id, resourcePoolId, datastores };
}

export async function invoke(vcenter: VCenter, token: string, args: Properties): Promise<Properties> {
  const lookup = token.slice(token.lastIndexOf(":") + 1);
  const name = String(args.name ?? args.uuid ?? args.path);
  vcenter.note({ actor: "vsphere", action: "lookup", name, phase: "end", detail: { lookup, args } });
  if (lookup === "getVirtualMachine") return { ...args, ...(await getVirtualMachine(vcenter, args)) };
  return { ...args, ...lookUp(vcenter.inventory().items, lookup, args) };
}
