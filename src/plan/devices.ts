/** What a VM was cloned with can clash with today's settings. A record's `boot` tells what that was. */
import type { Problem } from "../model/errors.js";
import { groupBy, groupKey, groupOf, namesOf } from "../model/lookup.js";
import type { NodeRecord } from "../model/roster.js";
import type { Spec } from "../model/spec.js";
import { addressAt } from "../render/address.js";
import { isHostOf } from "./addresses.js";
import { describeMemory, staticCardsIn } from "./keys/nodes.js";

function cardsOf({ name, boot, index }: NodeRecord): { name: string; subnet: string; address: string }[] {
  return staticCardsIn(boot.extraNetworks).map(({ subnet, offset }) => ({
    name,
    subnet,
    address: addressAt(subnet, offset + index),
  }));
}

/** `cloned` are the next records of the nodes that get a VM. `living` are the last records of all, whose VMs may outlast those clones. */
export function cardRefusals(spec: Spec, cloned: NodeRecord[], living: NodeRecord[]): Problem[] {
  const holders = groupBy([...living, ...cloned].flatMap(cardsOf), ({ address }) => address);
  const problems = cloned.flatMap((node) => {
    const routers = groupOf(spec, node).extraNetworks.flatMap(({ routes = [] }) =>
      routes.map(({ via }) => via),
    );
    return cardsOf(node).flatMap(({ subnet, address }, at, own) => {
      const other = holders.get(address)?.find(({ name }) => name !== node.name);
      const fault =
        (!isHostOf(subnet, address) && `is no host address of ${subnet}`) ||
        (routers.includes(address) && "is a router's") ||
        (own.findIndex((card) => card.address === address) < at && "another of its cards has") ||
        (other && `is that of ${other.name}`);
      if (!fault) return [];
      return {
        key: groupKey(node.group, "extraNetworks"),
        message: `a further card of ${node.name} would get ${address}, which ${fault}`,
        remedy:
          "Give the card a networkOffset with room for all the group's nodes, apart from the addresses that are in use.",
      };
    });
  });
  // Many nodes share one mistake.
  return [...groupBy(problems, ({ key }) => key).values()].flatMap((same) => same.slice(0, 1));
}

/** vCenter takes no VM with less memory than is reserved for it, and would say so only after the drain. */
export function reservationRefusals(resized: NodeRecord[]): Problem[] {
  const reservedOf = ({ boot }: NodeRecord): number => Number.parseInt(boot.memoryReservation ?? "0", 10);
  const short = resized.filter((node) => node.memoryMiB < reservedOf(node));
  return [...groupBy(short, ({ group }) => group)].map(([group, nodes]) => ({
    key: groupKey(group, "memory"),
    message: `is less than the ${describeMemory(Math.max(...nodes.map(reservedOf)))} that are reserved for ${namesOf(nodes)}`,
    remedy: "Add a roll of the group to this edit, so that its nodes get the new reservation.",
  }));
}
