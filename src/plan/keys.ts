import { groupOf, overrideOf, type Placed, poolOf } from "../model/lookup.js";
import { MASTER_GROUP, type Spec } from "../model/spec.js";
import { ADDON, CLOUD_PROVIDER, CLUSTER, DRAIN, HOOKS, REQUESTS, TIMEOUTS } from "./keys/cluster.js";
import type { Key, KeyFingerprint, Table } from "./keys/entry.js";
import { ENVIRONMENT, NETWORK, POOL, SSH, SUPPLY, VAULT } from "./keys/environment.js";
import { GROUP, OVERRIDE } from "./keys/nodes.js";

// The table of keys: what an edit of each field of a Spec does. The entries are in keys/, in one table for
// each type that a Spec is made of. This file says where each table's keys are written, and lists them all.

/** An entry together with its place. */
export interface ListedKey extends Key<unknown> {
  table: object;
  /** The entry as its table has it. */
  entry: Key<unknown>;
  /** Its name in rosters and reasons. */
  name: string;
  /** Where it may be written. `*` stands for any name, and `#` for a place in a list. */
  paths: string[];
  /** The value that a node has. Only the keys of a pool, group or override look at the node. */
  valueIn(spec: Spec, node: Placed): unknown;
  /** Its own fingerprint, and those besides. */
  fingerprints: KeyFingerprint<unknown>[];
}

const NODE_KEY_PLACES = [
  "cluster.groups.*",
  "cluster.master",
  "cluster.worker",
  "env.node.master",
  "env.node.worker",
];

/** The order is that of the fingerprints in a roster, and so of the reasons in a plan. */
export const KEYS: ListedKey[] = [
  ...listed(SUPPLY, ["env"], ({ environment }) => environment.supply),
  ...listed(ENVIRONMENT, ["env"], ({ environment }) => environment),
  ...listed(POOL, ["env.pools.#"], poolOf),
  ...listed(NETWORK, ["env.network"], ({ environment }) => environment.network),
  ...listed(VAULT, ["env.vault"], ({ environment }) => environment.vault),
  ...listed(GROUP, NODE_KEY_PLACES, groupOf),
  ...listed(SSH, ["env.ssh"], ({ environment }) => environment.ssh),
  ...listed(OVERRIDE, ["cluster.overrides.*"], overrideOf),
  ...listed(CLUSTER, ["cluster"], (spec) => spec),
  ...listed(REQUESTS, ["cluster"], ({ requests }) => requests),
  ...listed(DRAIN, ["cluster.drain"], ({ drain }) => drain),
  ...listed(TIMEOUTS, ["cluster.timeouts"], ({ timeouts }) => timeouts),
  ...listed(HOOKS, ["cluster.hooks"], ({ hooks }) => hooks),
  ...listed(CLOUD_PROVIDER, ["cluster.cloudProvider"], ({ cloudProvider }) => cloudProvider),
  ...listed(ADDON, ["cluster.addons.#"], () => undefined),
];

function listed<Owner>(
  table: Table<Owner>,
  places: string[],
  ownerIn: (spec: Spec, node: Placed) => NoInfer<Owner> | undefined,
): ListedKey[] {
  return Object.entries(table as Record<string, Key<unknown>>).map(([field, key]) => {
    const { writtenAs = [field], alsoAt = [], fingerprint, besides = [] } = key;
    const name = writtenAs[0] ?? field;
    return {
      ...key,
      table,
      entry: key,
      name,
      paths: [...places.flatMap((place) => writtenAs.map((each) => `${place}.${each}`)), ...alsoAt],
      valueIn: (spec, node) => ownerIn(spec, node)?.[field as keyof Owner],
      fingerprints: [
        ...(fingerprint ? [{ ...key, name: key.storedAs ?? name, read: fingerprint }] : []),
        ...besides,
      ],
    };
  });
}

export function groupSection(group: string): string {
  return group === MASTER_GROUP ? group : `groups.${group}`;
}

/** The name under which `ClusterRecord.config` has the value that a node has of a key. */
export function configKeyOf({ table, name, paths }: ListedKey, node: Placed): string {
  if (table === GROUP) return `${groupSection(node.group)}.${name}`;
  if (table === POOL) return `env.pools.${node.pool}.${name}`;
  if (table === OVERRIDE) return `overrides.${node.name}.${name}`;
  return (paths[0] ?? name).replace(/^cluster\./, "");
}
