export type Kind =
  | "datacenter"
  | "folder"
  | "cluster"
  | "host"
  | "resource pool"
  | "datastore"
  | "datastore cluster"
  | "network"
  | "storage policy"
  | "vm"
  | "library"
  | "library item"
  | "tag category"
  | "tag"
  | "custom attribute";

export interface TemplateSettings {
  /** The lab's guest template that a clone boots. */
  image: string;
  guestId: string;
  firmware: string;
  scsiType: string;
  hardwareVersion?: number;
  diskGiB: number;
  vappTransports: string[];
}

/** One object of the stand-in vCenter, other than a VM or rule that the plugin made. */
export interface Item {
  kind: Kind;
  id: string;
  path: string;
  /** Of a compute cluster or host: its root resource pool, and the ids of its hosts. */
  resourcePoolId?: string;
  hosts?: string[];
  /** Of a datastore cluster. */
  datastores?: string[];
  template?: TemplateSettings;
}

export interface Fault {
  action: "clone" | "reconfigure" | "delete";
  /** The VM's name. */
  name: string;
  /** A clone that hangs has made its VM, and answers only once the fault is cleared. */
  mode: "fail" | "hang";
}

export interface Inventory {
  items: Item[];
  deadHosts: string[];
  faults: Fault[];
}

export function nameOf({ path }: Item): string {
  return path.slice(path.lastIndexOf("/") + 1);
}

const DC = "/Lab DC";

function compute(kind: "cluster" | "host", name: string, serial: number): Item[] {
  const home = `${DC}/host/${name}`;
  const resourcePoolId = `resgroup-${serial}`;
  const own =
    kind === "host"
      ? { id: `host-${serial}`, path: `${home}/${name}`, hosts: [`host-${serial}`] }
      : { id: `domain-c${serial}`, path: home, hosts: [1, 2, 3].map((at) => `host-${serial}${at}`) };
  return [
    { kind, resourcePoolId, ...own },
    { kind: "resource pool", id: resourcePoolId, path: `${home}/Resources` },
    { kind: "resource pool", id: `${resourcePoolId}1`, path: `${home}/Resources/k8s` },
    { kind: "resource pool", id: `${resourcePoolId}2`, path: `${home}/Resources/k8s/prod` },
  ];
}

function template(name: string, serial: number, settings: Partial<TemplateSettings> = {}): Item {
  const defaults = {
    guestId: "debian12_64Guest",
    firmware: "efi",
    scsiType: "pvscsi",
    hardwareVersion: 19,
    diskGiB: 20,
  };
  return {
    kind: "vm",
    id: `42000000-0000-4000-8000-00000000000${serial}`,
    path: `${DC}/vm/Templates/${name}`,
    template: { image: name, vappTransports: [], ...defaults, ...settings },
  };
}

function plain(kind: Kind, prefix: string, paths: string[]): Item[] {
  return paths.map((path, at) => ({ kind, id: `${prefix}${at + 1}`, path }));
}

export function defaultInventory(): Inventory {
  const below = (folder: string, names: string[]) => names.map((name) => `${DC}/${folder}${name}`);
  const items: Item[] = [
    ...plain("datacenter", "datacenter-", [DC]),
    ...plain("folder", "group-v", below("vm", ["", "/Templates", "/k8s", "/k8s/prod"])),
    ...compute("cluster", "Rack A", 1),
    ...compute("cluster", "Rack B", 2),
    ...compute("host", "esx1.lab.test", 3),
    ...compute("host", "esx2.lab.test", 4),
    ...plain(
      "datastore",
      "datastore-",
      below("datastore/", ["vsan", "local1", "local2", "Pod/lun1", "Pod/lun2"]),
    ),
    {
      kind: "datastore cluster",
      id: "group-p1",
      path: `${DC}/datastore/Pod`,
      datastores: ["datastore-4", "datastore-5"],
    },
    ...plain("network", "network-", below("network/", ["VM Network", "Storage", "VLAN 21"])),
    ...plain("storage policy", "policy-", ["/vSAN Default Storage Policy"]),
    template("kube", 1),
    template("kube-next", 2),
    template("bare", 3, { firmware: "bios", scsiType: "lsilogic" }),
    template("vm-cloud", 5, { firmware: "bios" }),
    template("vm-installer", 6, { firmware: "bios" }),
    ...plain("library", "library-", ["/Images"]),
    { ...template("kube", 4), kind: "library item", path: "/Images/kube" },
    ...plain("tag category", "category-", ["/backup"]),
    ...plain("tag", "tag-", ["/backup/daily", "/backup/never", "/backup/weekly"]),
    ...plain("custom attribute", "10", ["/owner", "/last backup"]),
  ];
  return { items, deadHosts: [], faults: [] };
}
