import { InputError } from "../../model/errors.js";
import type { NodeOverride, Taint } from "../../model/spec.js";
import { parseQuantity } from "./quantity.js";

/** The fields of a Node that drover touches. All others pass through as they came. */
export interface KubeNode {
  apiVersion?: string;
  kind?: string;
  metadata: {
    name: string;
    resourceVersion?: string;
    labels?: Record<string, string>;
    annotations?: Record<string, string>;
  };
  spec?: {
    taints?: { key: string; value?: string; effect: string }[];
    podCIDR?: string;
    podCIDRs?: string[];
    providerID?: string;
  };
  status?: {
    addresses?: { type: string; address: string }[];
    allocatable?: Record<string, string>;
    capacity?: Record<string, string>;
  };
}

/** A field that is left out is not managed. An empty one removes what its owner set before. */
export interface WantedNode extends NodeOverride {
  name: string;
  taints?: Taint[];
}

/** A stack and `drover register` keep separate records, so that neither undoes the other. */
export type NodeOwner = "cluster" | "register";

/** The Node already has another podCIDR or providerID, and Kubernetes lets neither change. */
export class FixedFieldError extends InputError {
  constructor(
    readonly node: string,
    readonly field: "podCIDR" | "providerID",
    readonly present: string,
    wanted: string,
  ) {
    super([
      {
        message: `Node ${node} has the ${field} ${present}, and Kubernetes does not let it change to ${wanted}.`,
        remedy: `Ask for ${present}, or replace the node so that its Node is made anew.`,
      },
    ]);
  }
}

const OWNERS: NodeOwner[] = ["cluster", "register"];
const ADDRESS_TYPES = {
  internalAddresses: "InternalIP",
  externalAddresses: "ExternalIP",
  hostnames: "Hostname",
};

/** The Node as it should be. With nothing to change, the result equals `present`. */
export function reconcileNode(
  present: KubeNode | undefined,
  wanted: WantedNode,
  owner: NodeOwner = "cluster",
): KubeNode {
  const blank = { apiVersion: "v1", kind: "Node", metadata: { name: wanted.name } };
  const node = reconcileStatus(present ?? blank, wanted, owner);
  for (const field of ["labels", "annotations"] as const) {
    const entries = wanted[field];
    if (!entries) continue;
    const dropped = claim(node, owner, field, Object.keys(entries));
    const kept = Object.entries(node.metadata[field] ?? {}).filter(([key]) => !dropped.includes(key));
    put(node.metadata, field, { ...Object.fromEntries(kept), ...entries });
  }
  if (wanted.taints) setTaints(node, wanted.taints, owner);
  for (const field of ["podCIDR", "providerID"] as const) {
    const [value, now] = [wanted[field], node.spec?.[field]];
    if (!value || value === now) continue;
    if (now) throw new FixedFieldError(wanted.name, field, now, value);
    node.spec = { ...node.spec, [field]: value, ...(field === "podCIDR" && { podCIDRs: [value] }) };
  }
  return node;
}

/**
 * Reconciles the fields that are written through the status subresource, and the annotations that record their owner.
 */
export function reconcileStatus(present: KubeNode, wanted: WantedNode, owner: NodeOwner): KubeNode {
  const node = structuredClone(present);
  for (const [field, type] of Object.entries(ADDRESS_TYPES)) {
    const addresses = wanted[field as keyof typeof ADDRESS_TYPES];
    if (addresses) setAddresses(node, field, type, addresses, owner);
  }
  if (wanted.allocatable) setAllocatable(node, wanted.allocatable, owner);
  return node;
}

function setTaints(node: KubeNode, wanted: Taint[], owner: NodeOwner): void {
  const id = ({ key, effect }: { key: string; effect: string }) => `${key}:${effect}`;
  const dropped = claim(node, owner, "taints", wanted.map(id));
  const taints = new Map((node.spec?.taints ?? []).map((taint) => [id(taint), taint]));
  for (const name of dropped) taints.delete(name);
  for (const { key, value = "", effect } of wanted) {
    const now = taints.get(id({ key, effect }));
    if (!now || (now.value ?? "") !== value)
      taints.set(id({ key, effect }), { key, ...(value && { value }), effect });
  }
  if (taints.size > 0) node.spec ??= {};
  if (node.spec) put(node.spec, "taints", [...taints.values()]);
}

function setAddresses(node: KubeNode, field: string, type: string, wanted: string[], owner: NodeOwner): void {
  const present = node.status?.addresses ?? [];
  const has = (address: string) => present.some((entry) => entry.type === type && entry.address === address);
  // An address that was there already stays the kubelet's: dropping it later would cut the node off.
  const owned = claimed(node, owner, field);
  const mine = [...new Set(wanted)].filter((address) => !has(address) || owned.includes(address));
  const dropped = claim(node, owner, field, mine);
  const addresses = [
    ...present.filter((entry) => entry.type !== type || !dropped.includes(entry.address)),
    ...mine.filter((address) => !has(address)).map((address) => ({ type, address })),
  ];
  if (addresses.length > 0) node.status ??= {};
  if (node.status) put(node.status, "addresses", addresses);
}

function setAllocatable(
  node: KubeNode,
  wanted: NonNullable<NodeOverride["allocatable"]>,
  owner: NodeOwner,
): void {
  const amounts: Record<string, string> = {
    ...(wanted.cpuMillis !== undefined && { cpu: `${wanted.cpuMillis}m` }),
    ...(wanted.memoryMiB !== undefined && { memory: `${wanted.memoryMiB}Mi` }),
  };
  const allocatable = { ...node.status?.allocatable };
  for (const resource of claim(node, owner, "allocatable", Object.keys(amounts))) {
    const capacity = node.status?.capacity?.[resource];
    if (capacity) allocatable[resource] = capacity;
    else delete allocatable[resource];
  }
  for (const [resource, amount] of Object.entries(amounts)) {
    // Amounts are compared by value, because the server rewrites 2000m as 2 and 1024Mi as 1Gi.
    if (parseQuantity(allocatable[resource] ?? "") !== parseQuantity(amount)) allocatable[resource] = amount;
  }
  if (Object.keys(allocatable).length > 0) node.status ??= {};
  if (node.status) put(node.status, "allocatable", allocatable);
}

/** Records what `owner` now sets of a field, and returns what it has let go that no other owner wants. */
function claim(node: KubeNode, owner: NodeOwner, field: string, names: string[]): string[] {
  const before = claimed(node, owner, field);
  const annotations = { ...node.metadata.annotations };
  if (names.length > 0) annotations[recordKey(owner, field)] = [...new Set(names)].sort().join(",");
  else delete annotations[recordKey(owner, field)];
  put(node.metadata, "annotations", annotations);
  const stillWanted = OWNERS.flatMap((other) => claimed(node, other, field));
  return before.filter((name) => !stillWanted.includes(name));
}

function claimed(node: KubeNode, owner: NodeOwner, field: string): string[] {
  return node.metadata.annotations?.[recordKey(owner, field)]?.split(",") ?? [];
}

function recordKey(owner: NodeOwner, field: string): string {
  return `drover/${owner}-${field}`;
}

/** The server leaves empty lists and maps out, and so must we, or every run would differ from it. */
function put<T, K extends keyof T>(target: T, key: K, value: T[K] & object): void {
  if (Object.keys(value).length > 0) target[key] = value;
  else delete target[key];
}
