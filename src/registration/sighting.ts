/** What vCenter knows of a VM that is yet to answer. Only the program can ask, so it leaves word for the step. */
import { existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { writeAtomically } from "../files/atomic.js";
import { privateFolder } from "../files/private-folder.js";

function pathOf(machine: string): string {
  return join(privateFolder(), `${encodeURIComponent(machine)}.addresses`);
}

export function noteAddresses(machine: string, addresses: string[]): void {
  writeAtomically(pathOf(machine), JSON.stringify(addresses));
}

/** Returns the last word on that VM, and deletes it. */
export function takeAddresses(machine: string): string[] | undefined {
  const file = pathOf(machine);
  if (!existsSync(file)) return undefined;
  const addresses = JSON.parse(readFileSync(file, "utf8"));
  rmSync(file, { force: true });
  return addresses;
}
