import { digestOf } from "../model/digest.js";
import type { ClusterOutputs } from "../model/outputs.js";
import type { NodeRecord, Roster } from "../model/roster.js";
import type { Spec } from "../model/spec.js";
import type { ClusterRef } from "../model/verdict.js";
import { clustersIn, refOf } from "../state/children.js";
import { hostKeysOf, type Previous, readPrevious } from "../state/previous.js";
import { parseRoster } from "../state/roster.js";
import { isPackedRoster } from "../state/roster-text.js";
import { choose, noChoice } from "./choice.js";
import { RefusedError } from "./errors.js";

export interface ExportedResource {
  urn: string;
  type: string;
  custom?: boolean;
  id?: string;
  /** When Pulumi made it. */
  created?: string;
  parent?: string;
  provider?: string;
  deletedWith?: string;
  retainOnDelete?: boolean;
  /** It has been deleted, and its replacement is still to be made. */
  pendingReplacement?: boolean;
  /** Why its create or update failed halfway. The next `up` tries it again. */
  initErrors?: string[];
  dependencies?: string[];
  replaceWith?: string[];
  propertyDependencies?: Record<string, string[]>;
  inputs?: Record<string, unknown>;
  outputs?: Record<string, unknown>;
}

/** What `pulumi stack export --show-secrets` prints, as far as drover reads it. */
export interface StackExport {
  deployment: {
    resources?: ExportedResource[];
    pending_operations?: { type: string; resource: ExportedResource }[];
  };
}

export interface ClusterState {
  roster: Roster;
  /** The config of the last run. */
  spec: Spec;
  /** The nodes' SSH host keys, by node name. They let drover in after a host certificate has expired. */
  hostKeys?: Record<string, string>;
  dataId?: string;
  /** The administrator's. */
  kubeconfig?: string;
}

export interface StackState extends Partial<ClusterState> {
  clusters: ClusterRef[];
  /** The one that the operation works on. All else that is said of a cluster here is said of it. */
  chosen?: ClusterRef;
  /** The name that it was chosen by. */
  wanted?: string;
  previous: Previous;
  outputs?: ClusterOutputs;
  exported: StackExport;
  resources: ExportedResource[];
  /** Steps that a run has begun and not ended. */
  pending: NonNullable<StackExport["deployment"]["pending_operations"]>;
  /** The roster's nodes that have a VM. */
  living: NodeRecord[];
  secretOutputs: string[];
  digest: string;
}

/** Pulumi marks a secret value with this key and value. */
const SIGNATURE = ["4dabf18193072939515e22adb298388d", "1b47061264138c4ac30d75fd1eb44270"] as const;

export function revealed<T>(value: T): T {
  if (Array.isArray(value)) return value.map(revealed) as T;
  if (typeof value !== "object" || value === null) return value;
  const fields = value as Record<string, unknown>;
  if (fields[SIGNATURE[0]] === SIGNATURE[1]) return revealed(JSON.parse(String(fields.plaintext)));
  return Object.fromEntries(Object.entries(fields).map(([key, item]) => [key, revealed(item)])) as T;
}

/** A secret as `pulumi stack import` takes it. */
export function asSecret(value: unknown): Record<string, string> {
  return { [SIGNATURE[0]]: SIGNATURE[1], plaintext: JSON.stringify(value) };
}

/** A script gets the roster as data. */
function opened(outputs: Record<string, unknown>): ClusterOutputs {
  const entries = Object.entries(outputs).map(([name, value]) => [
    name,
    isPackedRoster(value) ? parseRoster(value) : value,
  ]);
  return Object.fromEntries(entries);
}

/** Refuses a state that a newer drover wrote. */
export function stateOf(exported: StackExport, wanted?: string): StackState {
  const { resources: stored = [], pending_operations: pending = [] } = exported.deployment;
  const resources = revealed(stored);
  const clusters = clustersIn(resources).map((each) => ({ ...refOf(each), urn: each.urn }));
  const chosen = choose(clusters, wanted);
  const previous = readPrevious(chosen || clusters.length === 0 ? resources : [], { urn: chosen?.urn });
  const { roster, spec } = previous;
  const outputs = stored.find(({ type }) => type === "pulumi:pulumi:Stack")?.outputs ?? {};
  const names = Object.keys(outputs);
  return {
    clusters,
    chosen,
    wanted,
    previous,
    kubeconfig: previous.kubeconfig,
    exported,
    resources,
    pending,
    roster,
    spec,
    hostKeys: hostKeysOf(previous),
    dataId: previous.dataId,
    living: roster?.nodes.filter(({ name }) => previous.nodes.get(name)?.machine) ?? [],
    outputs: names.length > 0 ? opened(revealed(outputs)) : undefined,
    secretOutputs: names.filter((name) => JSON.stringify(outputs[name]).includes(SIGNATURE[1])),
    // The digest leaves out order and times, because the engine orders independent resources by chance and stamps
    // each one.
    digest: digestOf([
      resources.map(({ urn, id, inputs, outputs }) => digestOf([urn, id, inputs, outputs])).sort(),
      pending.length,
    ]),
  };
}

export function requireStack(state: StackState | undefined, stack: string): StackState {
  if (state) return state;
  throw new RefusedError(
    `the backend has no stack ${stack}`,
    "Check the name, the project and `pulumi whoami -v`. `drover up` makes a new one.",
    "no-such-stack",
  );
}

export function requireCluster(state: StackState | undefined, stack: string): ClusterState {
  const { roster, spec, hostKeys, dataId, kubeconfig, clusters, chosen, wanted } = requireStack(state, stack);
  if (roster?.nodes.length && spec) return { roster, spec, hostKeys, dataId, kubeconfig };
  if (clusters.length > 0 && !chosen) throw noChoice(clusters, wanted);
  throw new RefusedError(`the stack ${stack} holds no cluster`, "Run `drover up` first.", "no-cluster");
}

export function previousIn(state: StackState | undefined): Previous {
  return state?.previous ?? readPrevious([]);
}
