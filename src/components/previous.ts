import { parseRoster } from "../config/roster.js";
import { digestOf } from "../model/digest.js";
import { InputError } from "../model/errors.js";
import { FORMAT, type NodeRecord, type Roster } from "../model/roster.js";
import { DEFAULT_PARALLELISM, type Spec } from "../model/spec.js";
import type { GateInput, RegisterInput, RegisterOutput, TrustInput, TrustOutput } from "../model/steps.js";
import { dataPlaceOf } from "../plan/data-place.js";
import {
  BOOT_KEY,
  CLUSTER_TYPE,
  COMMAND_TYPE,
  childName,
  LIFETIME_TYPE,
  NODE_TYPE,
  SUCCESSOR,
} from "../state/names.js";
import { type AppliedAddons, type Origins, readAppliedAddons } from "./applied-addons.js";
import { MACHINE_TYPE, RULE_TYPE } from "./vsphere/resources.js";
import { type MachineState, machineStateOf } from "./vsphere/state.js";
import { NOTHING_UNLISTED, type Unlisted } from "./vsphere/tags.js";

/** One resource of a stack's state, with its secrets unwrapped. */
export interface StoredResource {
  urn: string;
  type: string;
  outputs?: Record<string, unknown>;
}

export interface StoredMachine {
  urn: string;
  resourceName: string;
  state: MachineState;
}

export interface StoredNode {
  machine?: StoredMachine;
  hostKey?: string;
  /** It has joined, as far as the state knows. */
  registered: boolean;
  /** An earlier run meant to change it and did not get through, so it may be out of service. */
  unfinished: boolean;
  /** How often its gate has let a restart or a replacement through. */
  passes: number;
}

/** What the earlier runs left of one cluster. */
export interface Previous {
  /** Its nodes as they really are, which after a failed run is not what that run meant. */
  roster?: Roster;
  /** The configuration that was last applied. */
  spec?: Spec;
  /** The digests that the roster names only by their place in this list. */
  ledger?: string[];
  /** What tells the cluster's data from any other, once a registration has reported it. */
  dataId?: string;
  /** The admin's. */
  kubeconfig?: string;
  nodes: Map<string, StoredNode>;
  /** VMs that drover no longer manages, and will never ask vCenter to delete. */
  retired: StoredMachine[];
  rules: Record<string, unknown>[];
  /** The type of each of the Cluster's own children, by resource name. */
  children: Map<string, string>;
  addons: AppliedAddons;
  /** The cluster has been whole once. */
  settled: boolean;
  /** How many runs have started, and whether the latest got as far as its deletes. */
  runs: number;
  finished: boolean;
  /** The tags and custom attributes that the latest run set out to remove. */
  unlisted: Unlisted;
}

/** The Cluster to read: by URN, or by SSH principal if an alias has changed the URN. Neither: the stack's first. */
export interface Which {
  urn?: string;
  principal?: string;
}

/** `chain` is all of a URN but the name: it holds the types of the resource's parents. */
function partsOf(urn: string): { chain: string; name: string } {
  const parts = urn.split("::");
  return { chain: parts.slice(0, 3).join("::"), name: parts.slice(3).join("::") };
}

function jsonOf<T>(resource: StoredResource | undefined, key: "stdin" | "stdout"): T | undefined {
  const text = resource?.outputs?.[key];
  return typeof text === "string" && text !== "" ? JSON.parse(text) : undefined;
}

export function readPrevious(resources: StoredResource[], which: Which = {}): Previous {
  const clusters = resources.filter(({ type, outputs }) => type === CLUSTER_TYPE && outputs?.record);
  const cluster = which.urn
    ? (clusters.find(({ urn }) => urn === which.urn) ??
      clusters.find(({ outputs }) => outputs?.principal === which.principal))
    : clusters[0];
  const previous: Previous = {
    nodes: new Map(),
    retired: [],
    rules: [],
    children: new Map(),
    addons: readAppliedAddons([]),
    settled: false,
    runs: 0,
    finished: true,
    unlisted: NOTHING_UNLISTED,
  };
  const principal = cluster?.outputs?.principal ?? which.principal;
  const nodes = resources.filter(
    ({ type, outputs }) => type === NODE_TYPE && outputs?.principal === principal,
  );
  if (!cluster?.outputs) {
    if (nodes.length === 0) return previous;
    const remedy = "Import the stack's last good state with `pulumi stack import`.";
    throw new InputError([{ message: "The state holds this cluster's nodes but not its record.", remedy }]);
  }

  const { format, record, spec, runs } = cluster.outputs;
  const stored = parseRoster(
    { format, cluster: record, nodes: nodes.map(({ outputs }) => outputs?.record) },
    "the stack's state",
  );
  const byUrn = new Map(resources.map((resource) => [resource.urn, resource]));
  const machines = resources.filter(({ type }) => type === MACHINE_TYPE);
  const machineByNode = new Map(
    machines.map((machine) => [machine.urn.replace(new RegExp(`${SUCCESSOR}\\d+$`), ""), machine]),
  );
  const own = partsOf(cluster.urn);
  const child = (type: string, name: string) => `${own.chain}$${type}::${childName(own.name, name)}`;
  const componentOf = new Map(
    nodes.map((node) => [(node.outputs?.record as NodeRecord | undefined)?.name, node]),
  );

  let { identity, userMounts } = stored.cluster;
  const living = stored.nodes.flatMap((meant) => {
    const node = componentOf.get(meant.name);
    const { chain, name } = partsOf(node?.urn ?? "");
    const machine = machineByNode.get(`${chain}$${MACHINE_TYPE}::${name}`);
    const trust = byUrn.get(`${chain}$${COMMAND_TYPE}::${name}-trust`);
    const registration = byUrn.get(`${chain}$${COMMAND_TYPE}::${name}-join`);
    // One that never got a VM holds no place, so that a wrong address or pool can still be mended.
    if (!machine && !trust) return [];
    const vm = machine && storedMachine(machine);
    const applied = jsonOf<RegisterInput>(registration, "stdin");
    const stale = applied && digestOf(applied) !== node?.outputs?.intent ? applied : undefined;
    const [joinedVm = vm?.state.id] = (registration?.outputs?.triggers ?? []) as string[];
    const entry: StoredNode = {
      machine: vm,
      hostKey: jsonOf<TrustOutput>(trust, "stdout")?.hostKey,
      registered: registration !== undefined,
      passes: jsonOf<GateInput>(byUrn.get(`${chain}$${COMMAND_TYPE}::${name}-drain`), "stdin")?.passes ?? 0,
      unfinished: stale !== undefined || !isCurrent(vm?.state, meant) || joinedVm !== vm?.state.id,
    };
    previous.nodes.set(meant.name, entry);
    // A run that was to make the nodes trust another CA may not have reached them all.
    const trusted = jsonOf<TrustInput>(trust, "stdin")?.userMounts;
    if (trusted) userMounts = userMounts.filter((mount) => trusted.includes(mount));
    const reported = jsonOf<RegisterOutput>(registration, "stdout");
    identity ??= reported?.identity;
    previous.dataId ??= reported?.dataId;
    return [asApplied(meant, vm?.state, stale)];
  });

  // A node that has not joined runs no version yet, so a mistyped one is no bar to the right one.
  const isRegistered = ({ name }: NodeRecord): boolean => previous.nodes.get(name)?.registered ?? false;
  const running = living.find(isRegistered)?.kubernetesVersion ?? "";
  for (const node of living) if (!isRegistered(node)) node.kubernetesVersion = running;

  const children = resources
    .filter(({ urn, type }) => partsOf(urn).chain === `${own.chain}$${type}`)
    .map((resource) => ({ ...resource, name: partsOf(resource.urn).name }));
  return {
    ...previous,
    roster: {
      format: FORMAT,
      cluster: {
        // The stored config says where the data lies if the record does not.
        ...(spec ? { dataPlace: dataPlaceOf(spec as Spec) } : {}),
        ...stored.cluster,
        userMounts,
        ...(identity && { identity }),
      },
      nodes: living,
    },
    spec: spec ? withDefaults(spec) : undefined,
    ledger: cluster.outputs.ledger as string[] | undefined,
    kubeconfig: byUrn.get(child(COMMAND_TYPE, "kubeconfig"))?.outputs?.stdout as string | undefined,
    retired: machines.filter(({ urn }) => urn.startsWith(child(MACHINE_TYPE, "retired-"))).map(storedMachine),
    rules: resources.filter(({ type }) => type === RULE_TYPE).map(({ outputs }) => outputs ?? {}),
    children: new Map(children.map(({ name, type }) => [name, type])),
    addons: readAppliedAddons(
      children.map((each) => ({ ...each, name: each.name.slice(childName(own.name, "").length) })),
      cluster.outputs.origins as Origins | undefined,
    ),
    settled: byUrn.has(child(COMMAND_TYPE, "members")),
    runs: Number(runs),
    unlisted: (cluster.outputs.unlisted as Unlisted | undefined) ?? NOTHING_UNLISTED,
    finished: byUrn.get(child(LIFETIME_TYPE, "lifetime"))?.outputs?.finished === runs,
  };
}

/** A stored spec lacks the keys that came after the release that stored it. */
function withDefaults(stored: Partial<Spec>): Spec {
  return { parallelism: DEFAULT_PARALLELISM, ...stored } as Spec;
}

function storedMachine({ urn, outputs }: StoredResource): StoredMachine {
  return { urn, resourceName: partsOf(urn).name, state: machineStateOf(outputs ?? {}) };
}

export function isCurrent(machine: MachineState | undefined, { serial, generation }: NodeRecord): boolean {
  return machine?.replaceTrigger === `${serial}.${generation}`;
}

/**
 * A record is stored before the work that it asks for. Taking it back to what was done makes the next
 * plan show the rest, and lets the edit be undone. `stale` is its registration's input, if that is not the one meant.
 */
function asApplied(
  meant: NodeRecord,
  machine: MachineState | undefined,
  stale: RegisterInput | undefined,
): NodeRecord {
  const record = { ...meant };
  if (machine && isCurrent(machine, meant)) {
    record.cpus = machine.cpus;
    record.memoryMiB = machine.memoryMiB;
    if (record.diskGiB && record.diskGiB > machine.diskGiB) record.diskGiB = machine.diskGiB;
    const boot = machine.extraConfig[BOOT_KEY];
    if (boot) record.boot = JSON.parse(boot);
  }
  if (stale) {
    record.kubernetesVersion = stale.kubernetesVersion;
    record.settings = stale.restart;
    // Its registration may have stopped halfway. It runs again even if the edit is taken back.
    record.epoch += 1;
  }
  return record;
}

export function hostKeysOf({ nodes }: Previous): Record<string, string> {
  return Object.fromEntries([...nodes].flatMap(([name, { hostKey }]) => (hostKey ? [[name, hostKey]] : [])));
}
