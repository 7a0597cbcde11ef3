/** What befalls a site before a story's first edit, with no doing of drover's. */
import type { Dice } from "./dice.js";
import type { Edit } from "./files.js";
import type { Site } from "./site.js";

export interface Mishap {
  /** The request that it calls for. */
  edit?: Edit;
  /** The old file can't make up for it, so the request stays in the file. */
  needsRequest?: boolean;
  /** What happens before the story's last run. */
  end?(): void;
}

export const MISHAPS = {
  "a node goes down"(site: Site, dice: Dice): Mishap {
    const vm = site.vms.get(dice.pick(["prod-m02", "prod-w02"]));
    if (!vm) return {};
    vm.isUp = false;
    return {
      edit: dice.pick([{}, {}, { [`cluster.replace.${vm.name}`]: 1 }, { "cluster.remove": vm.name }]),
      end() {
        vm.isUp = true;
        if (vm.role === "worker" && site.vms.get(vm.name) === vm) site.startKubelet(vm);
      },
    };
  },
  "a VM is deleted by hand"(site: Site, dice: Dice): Mishap {
    const name = dice.pick(["prod-m02", "prod-w02"]);
    return site.vms.delete(name) ? { edit: { [`cluster.replace.${name}`]: 1 }, needsRequest: true } : {};
  },
  "a Node is deleted by hand"(site: Site, dice: Dice): Mishap {
    const vm = site.vms.get(dice.pick(["prod-m01", "prod-m02", "prod-w02"]));
    if (vm && site.nodes.delete(vm.name) && dice.chance(0.5)) site.startKubelet(vm);
    return {};
  },
  "CoreDNS is deleted by hand"(site: Site): Mishap {
    site.shared.builtins = undefined;
    return {};
  },
  "the masters' certificates expire"(site: Site): Mishap {
    for (const vm of site.vms.values()) vm.isExpired = vm.role === "master" && vm.hasJoined;
    return { edit: { "cluster.renew": 1 }, needsRequest: true };
  },
};
