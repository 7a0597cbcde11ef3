/** An IPv4 address as a number. */
export function toNumber(address: string): number {
  return address.split(".").reduce((sum, octet) => sum * 256 + Number(octet), 0);
}

export function toAddress(value: number): string {
  return [24, 16, 8, 0].map((shift) => (value >>> shift) & 255).join(".");
}

/** The address that lies this far into a subnet. */
export function addressAt(subnet: string, offset: number): string {
  return toAddress(toNumber(subnet.split("/")[0] ?? "") + offset);
}
