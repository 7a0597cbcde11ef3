import ipaddr from "ipaddr.js";

/** An IPv4 block as numbers: `first` is its network address and `last` its broadcast address. */
export interface Block {
  first: number;
  last: number;
  bits: number;
}

export function toNumber(address: string): number {
  return ipaddr.IPv4.parse(address).octets.reduce((sum, octet) => sum * 256 + octet, 0);
}

export function toAddress(value: number): string {
  return [24, 16, 8, 0].map((shift) => (value >>> shift) & 255).join(".");
}

export function blockOf(cidr: string): Block {
  const [address, bits] = ipaddr.IPv4.parseCIDR(cidr);
  const size = 2 ** (32 - bits);
  const first = Math.floor(toNumber(address.toString()) / size) * size;
  return { first, last: first + size - 1, bits };
}

export function overlaps(a: Block, b: Block): boolean {
  return a.first <= b.last && b.first <= a.last;
}
