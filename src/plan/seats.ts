import { aliasesOf } from "../model/lookup.js";
import { networksOf } from "../model/networks.js";
import type { NodeRecord, NodeRef } from "../model/roster.js";
import type { Group, Spec } from "../model/spec.js";
import { addressesIn, blockOf, isHostOf, toAddress } from "./addresses.js";
import { siteServers } from "./site-servers.js";

/** What a node keeps for life, besides its pool. */
export type Seat = Pick<NodeRecord, "name" | "fqdn" | "address" | "index">;

/** `{index}` has at least two digits, and `{index:3}` at least three. */
export const INDEX = /\{index(?::([1-9]))?\}/g;

export function nameAt(group: Group, index: number): string {
  return group.namePattern.replace(INDEX, (_, digits = "2") => String(index).padStart(Number(digits), "0"));
}

/** The addresses that a list passes over, as they belong to something else than a node. */
function reservedAddresses(spec: Spec): string[] {
  const ofNetworks = networksOf(spec).flatMap(({ subnet, gateway }) => {
    const { first, last } = blockOf(subnet);
    return [toAddress(first), toAddress(last), gateway];
  });
  const servers = siteServers(spec).map(({ address }) => address);
  return [...ofNetworks, ...(spec.endpoint ? [spec.endpoint] : []), ...servers];
}

/** The names and addresses that no new node may have in this run. */
export function takenBy(spec: Spec, holders: NodeRef[]): Set<string> {
  const gateways = networksOf(spec).map(({ gateway }) => gateway);
  const endpoints = [spec.endpoint, spec.externalEndpoint?.split(":")[0]].filter(
    (host) => host !== undefined,
  );
  const services = addressesIn(spec.loadBalancer?.addresses ?? []);
  return new Set([...gateways, ...endpoints, ...services, ...spec.remove, ...holders.flatMap(aliasesOf)]);
}

/** A group's free seats on one subnet, lowest index first, until its addresses run out. Each is added to `taken`. */
export function* freeSeats(
  spec: Spec,
  group: Group,
  subnet: string,
  usedIndexes: ReadonlySet<number>,
  taken: Set<string>,
): Generator<Seat, undefined> {
  const addressAt = addressSource(spec, group, subnet, taken);
  for (let index = 1; ; index++) {
    const name = nameAt(group, index);
    const fqdn = `${name}.${spec.environment.domain}`;
    if (usedIndexes.has(index) || taken.has(name) || taken.has(fqdn)) continue;
    const address = addressAt(index);
    if (address === undefined) return;
    if (taken.has(address)) continue;
    taken.add(name).add(address);
    yield { name, fqdn, address, index };
  }
}

function addressSource(
  spec: Spec,
  group: Group,
  subnet: string,
  taken: Set<string>,
): (index: number) => string | undefined {
  const { addressing } = group;
  if ("offset" in addressing) {
    const { first, last } = blockOf(subnet);
    const base = first + addressing.offset;
    return (index) => (base + index < last ? toAddress(base + index) : undefined);
  }
  const reserved = reservedAddresses(spec);
  const listed = addressesIn(addressing.addresses);
  const isFree = (address: string): boolean =>
    !taken.has(address) && !reserved.includes(address) && isHostOf(subnet, address);
  return () => {
    let address = listed.next().value;
    while (address !== undefined && !isFree(address)) address = listed.next().value;
    return address;
  };
}
