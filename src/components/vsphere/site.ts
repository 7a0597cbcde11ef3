import type * as pulumi from "@pulumi/pulumi";
import { VM_MISSING } from "../../clients/pulumi-errors.js";
import { type Environment, type Pool, relativeFolder } from "../../model/environment.js";
import { InputError } from "../../model/errors.js";
import { groupKey } from "../../model/lookup.js";
import { portGroupOf } from "../../model/networks.js";
import type { Group } from "../../model/spec.js";
import type { Tagging, Template } from "../../state/machine.js";
import { Finder, MissingError, unlessMissing } from "./lookup.js";
import { type FoundMachine, templateOf } from "./template.js";

/** Where a pool puts its VMs. */
export interface Placement {
  resourcePoolId: string;
  hostSystemId?: string;
  datastoreId?: string;
  datastoreClusterId?: string;
}

/** An environment's objects in vCenter. Each is looked up when first needed, and only once. */
export class Site {
  private readonly finder: Finder;

  constructor(
    readonly environment: Environment,
    private readonly opts: { parent?: pulumi.Resource; provider?: pulumi.ProviderResource } = {},
  ) {
    this.finder = new Finder(opts);
  }

  /** Undefined only when vCenter answers that there is no such template. */
  async template(name: string): Promise<Template | undefined> {
    const subject = { what: `template "${name}"`, key: this.templateKey(name) };
    const datacenterId = await this.datacenter();
    const machine = () =>
      this.finder
        .find<FoundMachine>("getVirtualMachine", { name, datacenterId }, subject)
        .then(templateOf, unlessMissing);

    const library = this.environment.contentLibrary;
    if (library === undefined) return machine();
    const { id: libraryId } = await this.finder.find(
      "getContentLibrary",
      { name: library },
      { what: `content library "${library}"`, key: "env.contentLibrary" },
    );
    // The provider demands a type, ignores it, and answers with the real one.
    const item = await this.finder
      .find<{ type: string }>("getContentLibraryItem", { name, libraryId, type: "ovf" }, subject)
      .catch(unlessMissing);
    if (!item) return undefined;
    // An item of this type is backed by a template in the inventory, which shows its settings.
    const isLibraryTemplate = item.type === "vm-template";
    const backing = isLibraryTemplate ? await machine() : undefined;
    return { disks: [], needsCdrom: true, ...backing, id: item.id, isLibraryTemplate };
  }

  async machine(id: string): Promise<Partial<Tagging>> {
    const subject = { what: `VM ${id}`, key: "env", missing: VM_MISSING };
    return this.finder.find<Partial<Tagging>>("getVirtualMachine", { uuid: id }, subject);
  }

  /** The IPv4 addresses that a VM's tools report right now. Nothing if vCenter can't say. */
  addressesOf(id: string): Promise<string[] | undefined> {
    return new Finder(this.opts)
      .find<{ guestIpAddresses?: string[] }>(
        "getVirtualMachine",
        { uuid: id },
        { what: `VM ${id}`, key: "env" },
      )
      .then(
        ({ guestIpAddresses = [] }) => guestIpAddresses.filter((address) => !address.includes(":")),
        () => undefined,
      );
  }

  /** False only when vCenter answers that it has no such VM. One on a dead host can't be read, but exists. */
  async hasMachine(id: string): Promise<boolean> {
    await this.datacenter();
    return this.machine(id).then(
      () => true,
      (error) => !(error instanceof MissingError),
    );
  }

  /** Looks up all else that a VM needs, so that a wrong name can stop a run before anything changes. */
  async resolve({ group, pool, network }: { group: Group; pool: Pool; network: string }): Promise<void> {
    const cards = this.networks(group, pool, network);
    await Promise.all([
      ...cards,
      this.placement(pool),
      this.storagePolicy(group),
      this.folder(),
      this.tags(),
      this.customAttributes(),
    ]);
  }

  async compute(pool: Pool): Promise<{ id: string; resourcePoolId: string }> {
    if (pool.lost) {
      const remedy = "Take `lost: true` off if the pool is back.";
      const message = `the lost pool "${pool.name}" can hold no VM`;
      throw new InputError([{ key: this.poolKey(pool, "lost"), message, remedy }]);
    }
    const [lookup, kind] =
      pool.type === "host" ? ["getHost", "host"] : ["getComputeCluster", "compute cluster"];
    return this.named(lookup, kind, pool.name, this.poolKey(pool, "name"));
  }

  async placement(pool: Pool): Promise<Placement> {
    const compute = await this.compute(pool);
    const datacenterId = await this.datacenter();
    // Step by step, since a path would need the folders above a cluster that is given by its bare name.
    let { resourcePoolId } = compute;
    for (const name of pool.resourcePool?.split("/").filter(Boolean) ?? []) {
      const what = `resource pool "${pool.resourcePool}" in "${pool.name}"`;
      const args = { name, datacenterId, parentResourcePoolId: resourcePoolId };
      const key = this.poolKey(pool, "resourcePool");
      resourcePoolId = (await this.finder.find("getResourcePool", args, { what, key })).id;
    }
    const storage = async (lookup: string, kind: string, key: "datastore" | "datastoreCluster") =>
      pool[key] && (await this.named(lookup, kind, pool[key], this.poolKey(pool, key))).id;
    return {
      resourcePoolId,
      hostSystemId: pool.type === "host" ? compute.id : undefined,
      datastoreId: await storage("getDatastore", "datastore", "datastore"),
      datastoreClusterId: await storage("getDatastoreCluster", "datastore cluster", "datastoreCluster"),
    };
  }

  /** The id of each card's port group, the node network first. */
  networks(group: Group, pool: Pool, network: string): Promise<string>[] {
    const inherited = portGroupOf(pool) === network ? this.poolKey(pool, "network") : "env.network.name";
    return [
      { name: network, key: portGroupOf(group) === network ? groupKey(group.name, "network") : inherited },
      ...group.extraNetworks.map(({ name }, at) => ({
        name,
        key: groupKey(group.name, `extraNetworks.${at}`),
      })),
    ].map(async ({ name, key }) => (await this.named("getNetwork", "port group", name, key)).id);
  }

  async storagePolicy({ name: group, storagePolicy: name }: Group): Promise<string | undefined> {
    const subject = { what: `storage policy "${name}"`, key: groupKey(group, "storagePolicy") };
    return name && (await this.finder.find("getPolicy", { name }, subject)).id;
  }

  /** The VM folder's path below the datacenter, which is how a VM names it. */
  async folder(): Promise<string | undefined> {
    const { datacenter, folder } = this.environment;
    if (!folder) return undefined;
    await this.datacenter();
    const find = (path: string) =>
      this.finder.find("getFolder", { path }, { what: `VM folder "${folder}"`, key: "env.folder" });
    const relative = relativeFolder(folder);
    const root = `/${datacenter.replace(/^\//, "")}/vm`;
    // A datacenter inside a folder has no such path when it is given by its bare name. Then the clone checks.
    if (await find(root).catch(unlessMissing)) await find(`${root}/${relative}`);
    return relative || undefined;
  }

  async tag(category: string, name: string): Promise<string> {
    const key = `env.tags.${category}`;
    const what = `tag category "${category}"`;
    const { id: categoryId } = await this.finder.find("getTagCategory", { name: category }, { what, key });
    return (await this.finder.find("getTag", { name, categoryId }, { what: `tag "${name}"`, key })).id;
  }

  async tags(): Promise<string[] | undefined> {
    const ids = Object.entries(this.environment.tags).flatMap(([category, names]) =>
      names.map((name) => this.tag(category, name)),
    );
    return ids.length > 0 ? Promise.all(ids) : undefined;
  }

  async customAttribute(name: string): Promise<string> {
    const subject = { what: `custom attribute "${name}"`, key: `env.customAttributes.${name}` };
    return (await this.finder.find("getCustomAttribute", { name }, subject)).id;
  }

  async customAttributes(): Promise<Record<string, string> | undefined> {
    const entries = Object.entries(this.environment.customAttributes).map(
      async ([name, value]) => [await this.customAttribute(name), value] as const,
    );
    return entries.length > 0 ? Object.fromEntries(await Promise.all(entries)) : undefined;
  }

  /** The config key that names this template. */
  templateKey(name: string): string {
    if (name === this.environment.template) return "env.template";
    const pool = this.environment.pools.find((candidate) => candidate.template === name);
    return pool ? this.poolKey(pool, "template") : "cluster.groups.*.template";
  }

  private poolKey(pool: Pool, key: string): string {
    return `env.pools.${this.environment.pools.findIndex(({ name }) => name === pool.name)}.${key}`;
  }

  private async datacenter(): Promise<string> {
    const name = this.environment.datacenter;
    const subject = { what: `datacenter "${name}"`, key: "env.datacenter" };
    return (await this.finder.find("getDatacenter", { name }, subject)).id;
  }

  private async named<Result>(lookup: string, kind: string, name: string, key: string) {
    const args = { name, datacenterId: await this.datacenter() };
    return this.finder.find<Result>(lookup, args, { what: `${kind} "${name}"`, key });
  }
}
