import type { Problem } from "../../model/errors.js";
import { groupKey } from "../../model/lookup.js";
import { subnetsOf } from "../../model/networks.js";
import type { Group, Spec } from "../../model/spec.js";
import { blockOf, isHostOf, overlaps } from "../../plan/addresses.js";
import { describeMemory } from "../../plan/keys/nodes.js";

/** Each group's further cards and disks, and its reservation. */
export function* checkDevices(spec: Spec): Generator<Problem> {
  for (const group of spec.groups) {
    const { name, extraDiskMounts: mounts = [], memoryReservation = 0, memoryMiB } = group;
    const twice = mounts.find((mount, at) => mount && mounts.indexOf(mount) < at);
    if (twice)
      yield {
        key: groupKey(name, "extraDisks"),
        message: `mounts two disks at ${twice}`,
        remedy: "Give each its own folder.",
      };
    if (memoryReservation > memoryMiB) {
      const message = `${describeMemory(memoryReservation)} is more than the group's memory, ${describeMemory(memoryMiB)}`;
      yield { key: groupKey(name, "memoryReservation"), message, remedy: "Lower it, or raise memory." };
    }
    yield* checkCards(spec, group);
  }
}

function* checkCards(spec: Spec, { name, extraNetworks }: Group): Generator<Problem> {
  const inUse = [...subnetsOf(spec), spec.podSubnet, spec.serviceSubnet];
  for (const [at, { subnet, routes = [] }] of extraNetworks.entries()) {
    if (!subnet) continue;
    const key = groupKey(name, `extraNetworks.${at}`);
    const taken = inUse.find((range) => overlaps(blockOf(range), blockOf(subnet)));
    if (taken) {
      const remedy = "Choose a range that is apart from those of nodes, pods and Services.";
      yield { key: `${key}.subnet`, message: `${subnet} overlaps ${taken}`, remedy };
    }
    for (const [place, { to, via }] of routes.entries()) {
      if (!isHostOf(subnet, via)) {
        const remedy = "Give the router's address on the card's subnet.";
        yield {
          key: `${key}.routes.${place}.via`,
          message: `${via} is not a host address of ${subnet}`,
          remedy,
        };
      }
      const drawn = inUse.find((range) => overlaps(blockOf(range), blockOf(to)));
      if (drawn) {
        const message = `${to} overlaps ${drawn}, whose traffic belongs on the first card`;
        yield { key: `${key}.routes.${place}.to`, message, remedy: "Write a narrower range." };
      }
    }
  }
}
