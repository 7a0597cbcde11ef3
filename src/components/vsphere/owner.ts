import { derive } from "../../render/first-contact.js";

/** The key of a VM's `extraConfig` that proves which stack cloned it, should the state lose the VM. */
export const OWNER_KEY = "drover.owner";

export interface MarkedVm {
  name: string;
  serial: number;
  generation: number;
}

/** Only who holds the stack's secret can make it, and it tells nothing of that secret. */
export function ownerMark(secret: string, { name, serial, generation }: MarkedVm): string {
  const life = `${serial}.${generation}`;
  return `${life}.${derive(secret, `owner of ${name} ${life}`, 16).toString("hex")}`;
}

/** Which life of the node `name` a VM with this mark was cloned for. Undefined unless this stack made the mark. */
export function provenMark(secret: string, name: string, mark = ""): MarkedVm | undefined {
  const [serial = 0, generation = 0] = mark.split(".").map(Number);
  const life = { name, serial, generation };
  return mark === ownerMark(secret, life) ? life : undefined;
}
