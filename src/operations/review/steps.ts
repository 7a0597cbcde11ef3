import { NODE_TYPE } from "../../state/names.js";

/** One thing that the engine does to one resource. */
export interface Step {
  urn: string;
  type: string;
  name: string;
  op: "create" | "update" | "replace" | "delete";
  /** The inputs that differ. Their values are left out, since some are secret. */
  changed: string[];
  /** The fields within those, where the provider names them: `spec.replicas`. */
  paths?: string[];
  /** The node that the resource belongs to. */
  node?: string;
  /** Dropped from the state, but not deleted. */
  retained?: boolean;
}

/** A resource that is no longer as the state records it. */
export interface Drift extends Pick<Step, "urn" | "type" | "name" | "changed" | "node"> {
  gone: boolean;
}

export function nameOf(urn: string): string {
  return urn.split("::").slice(3).join("::");
}

function typesOf(urn: string): string[] {
  return urn.split("::")[2]?.split("$") ?? [];
}

export function nodeOf(urn: string, parent = ""): string | undefined {
  const owner = [urn, parent].find((each) => typesOf(each).at(-1) === NODE_TYPE);
  return owner && nameOf(owner);
}

export function isMachine({ type }: { type: string }): boolean {
  return type === "vsphere:index/virtualMachine:VirtualMachine";
}

export function isRule({ type }: { type: string }): boolean {
  return type.endsWith(":ComputeClusterVmAntiAffinityRule");
}

/**
 * The steps that will undo a VM's drift in size. A preview lacks them, as its program does not see what the refresh
 * found.
 */
export function stepsToUndo(drift: Drift[]): Step[] {
  return drift
    .filter((each) => isMachine(each) && each.changed.some((key) => key === "numCpus" || key === "memory"))
    .map(({ gone: _, ...resource }) => ({ ...resource, op: "update" }));
}

/** Whether drover made the resource, rather than the program around it. */
export function isOurs({ urn }: { urn: string }): boolean {
  return typesOf(urn).some((type) => type.startsWith("drover:"));
}

/** A cluster's plan knows its nodes and its other children by their names without the cluster's prefix. */
export function withoutPrefix<Item extends Pick<Step, "urn" | "name" | "node">>(
  prefix: string,
  item: Item,
): Item {
  if (!isOurs(item)) return item;
  const short = (name: string): string => (name.startsWith(prefix) ? name.slice(prefix.length) : name);
  return { ...item, name: short(item.name), ...(item.node && { node: short(item.node) }) };
}
