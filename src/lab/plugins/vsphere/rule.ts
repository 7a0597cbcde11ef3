import { randomInt } from "node:crypto";
import type { Call, ResourceType } from "../plugin.js";
import { differences, type Properties } from "../values.js";
import { checkHost } from "./machine-checks.js";
import type { RuleRecord } from "./records.js";
import type { VCenter } from "./vcenter.js";

const DEFAULTS = { enabled: true, mandatory: false };

/** A rule's settings in a form that can be compared. The order of its VMs does not count. */
function settingsOf(properties: Properties): Properties {
  const { id: _, virtualMachineIds: ids, ...others } = properties;
  return { ...DEFAULTS, ...others, virtualMachineIds: Array.isArray(ids) ? ids.toSorted() : ids };
}

export class Rules implements ResourceType {
  constructor(private readonly vcenter: VCenter) {}

  check({ news }: Call): string[] {
    const absent = ["computeClusterId", "virtualMachineIds"].filter((key) => !(key in news));
    return absent.map((key) => `Missing required property '${key}'`);
  }

  diff({ olds, news, ignoreChanges }: Call) {
    const ignored = Object.fromEntries(ignoreChanges.map((key) => [key, olds[key]]));
    return differences(settingsOf(olds), settingsOf({ ...news, ...ignored })).map((change) => ({
      ...change,
      replaces: change.path === "computeClusterId",
    }));
  }

  async create({ name, news, preview }: Call) {
    const outputs = { name, ...settingsOf(news) };
    if (preview) return { id: "", outputs };
    const rule = { ...outputs, id: `${news.computeClusterId}:${randomInt(1e8)}` } as RuleRecord;
    await this.act("create-rule", rule, () => {
      this.checkMembers(rule);
      this.vcenter.rules.add(rule);
    });
    return { id: rule.id, outputs: { ...outputs, id: rule.id } };
  }

  read({ id, oldInputs }: Call) {
    const rule = this.vcenter.rules.withId(id);
    if (!rule) return undefined;
    return {
      outputs: { ...settingsOf({ ...rule }), id },
      inputs: { ...oldInputs, virtualMachineIds: rule.virtualMachineIds },
    };
  }

  async update({ id, olds, news, preview }: Call): Promise<Properties> {
    const outputs = { name: olds.name, ...settingsOf(news), id };
    if (preview) return outputs;
    const rule = outputs as RuleRecord;
    await this.act("update-rule", rule, () => {
      this.checkMembers(rule);
      this.vcenter.rules.remove(this.reach(id));
      this.vcenter.rules.add(rule);
    });
    return outputs;
  }

  async delete({ id, olds }: Call): Promise<void> {
    await this.act("delete-rule", { ...olds, id } as RuleRecord, () =>
      this.vcenter.rules.remove(this.reach(id)),
    );
  }

  private checkMembers({ virtualMachineIds }: RuleRecord): void {
    const absent = virtualMachineIds.find((id) => !this.vcenter.machines.withId(id));
    if (absent) throw new Error(`virtual machine with UUID "${absent}" not found`);
    if (virtualMachineIds.length < 2)
      throw new Error("A specified parameter was not correct: a rule needs two VMs");
  }

  private reach(id: string): RuleRecord {
    const rule = this.vcenter.rules.withId(id);
    if (!rule) throw new Error(`A specified parameter was not correct: no rule ${id}`);
    return rule;
  }

  private act(action: string, { name, computeClusterId }: RuleRecord, work: () => void): Promise<void> {
    return this.vcenter.during({ actor: "vsphere", action, name }, () => {
      const inventory = this.vcenter.inventory();
      const cluster = inventory.items.find(({ kind, id }) => kind === "cluster" && id === computeClusterId);
      if (!cluster) throw new Error(`cannot locate cluster "${computeClusterId}"`);
      checkHost(inventory, cluster.hosts?.[0]);
      work();
    });
  }
}
