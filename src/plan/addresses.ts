import ipaddr from "ipaddr.js";
import { toAddress, toNumber } from "../render/address.js";

/** An IPv4 block as numbers: `first` is its network address and `last` its broadcast address. */
export interface Block {
  first: number;
  last: number;
  bits: number;
}

export { toAddress, toNumber };

export function blockOf(cidr: string): Block {
  const [address, bits] = ipaddr.IPv4.parseCIDR(cidr);
  const size = 2 ** (32 - bits);
  const first = Math.floor(toNumber(address.toString()) / size) * size;
  return { first, last: first + size - 1, bits };
}

export function overlaps(a: Block, b: Block): boolean {
  return a.first <= b.last && b.first <= a.last;
}

/** The first and the last of some addresses that follow each other. */
export type Run = [first: number, last: number];

export function runsOf(addresses: string[]): Run[] {
  return addresses.map((text) => {
    const [first = "", last = first] = text.split("-");
    return [toNumber(first), toNumber(last)];
  });
}

/** A group's `addresses`. The same addresses in the same order give the same texts, however they were written. */
export function spellRuns(runs: Run[]): string[] {
  const joined: Run[] = [];
  for (const [first, last] of runs) {
    const before = joined.at(-1);
    if (before && before[1] + 1 === first) before[1] = last;
    else joined.push([first, last]);
  }
  return joined.map((run) => [...new Set(run)].map(toAddress).join("-"));
}

export function* addressesIn(addresses: string[]): Generator<string, undefined> {
  for (const [first, last] of runsOf(addresses))
    for (let each = first; each <= last; each++) yield toAddress(each);
}

export function isIn([first, last]: Run, address: number): boolean {
  return first <= address && address <= last;
}

export function firstHostOf(subnet: string): string {
  return toAddress(blockOf(subnet).first + 1);
}

export function isHostOf(subnet: string, address: string): boolean {
  const { first, last } = blockOf(subnet);
  return isIn([first + 1, last - 1], toNumber(address));
}

export function subnetHolding(subnets: string[], address: number): string | undefined {
  return subnets.find((subnet) => overlaps(blockOf(subnet), { first: address, last: address, bits: 32 }));
}
