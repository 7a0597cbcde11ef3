import { slowDigestOf } from "../model/digest.js";
import type { Spec } from "../model/spec.js";
import { digest, type Fingerprints, holdsSealed, inUse } from "./fingerprint.js";
import { CLOUD_PROVIDER, CLUSTER, DRAIN, HOOKS, TIMEOUTS } from "./keys/cluster.js";
import type { Key, Table } from "./keys/entry.js";
import { ENVIRONMENT, NETWORK, POOL, SSH, SUPPLY, VAULT } from "./keys/environment.js";
import { GROUP, OVERRIDE } from "./keys/nodes.js";
import { groupSection } from "./keys.js";
import { ETCD, etcdInputOf } from "./settings.js";

/** The value of a key that stands for a group, pool, override or the cloud provider as a whole. */
export const LISTED = "listed";

const UNITS: Record<string, string> = { MiB: "Mi", GiB: "Gi", Seconds: "s" };
const URL_LOGIN = /:\/\/[^/"\s]+@/;

export interface Setting {
  value: unknown;
  /** The value as text, where it is short and can't be a secret. */
  shown?: string;
  /** Its entry in the table of keys. What stands for a list or a section as a whole has none. */
  key?: Key<unknown>;
}

function settingsIn<Owner>(
  prefix: string,
  table: Table<Owner>,
  fields: NoInfer<Partial<Owner>>,
): [string, Setting][] {
  return Object.entries(fields).map(([field, value]) => {
    const key = table[field as keyof Owner] as Key<unknown> | undefined;
    const unit = UNITS[/(MiB|GiB|Seconds)$/.exec(field)?.[0] ?? ""] ?? "";
    const isShort = typeof value === "number" || typeof value === "boolean" || key?.isChoice;
    return [
      `${prefix}${key?.writtenAs?.[0] ?? field}`,
      { value, key, ...(isShort && { shown: `${value}${unit}` }) },
    ];
  });
}

function isInUse(value: unknown): boolean {
  return value !== undefined && value !== false && !["{}", "[]"].includes(JSON.stringify(value));
}

function listed<Owner>(
  name: string,
  table: Table<Owner>,
  fields: NoInfer<Partial<Owner>>,
): [string, Setting][] {
  return [[name, { value: LISTED, shown: LISTED }], ...settingsIn(`${name}.`, table, fields)];
}

/**
 * Every setting that is in use, by its config key. A key that is added to the Spec is in here by itself.
 * Counts, requests and the version are not: the roster holds what came of them.
 */
export function settingsOf(spec: Spec): Map<string, Setting> {
  const { requests, kubernetesVersion, secrets, publicFields, ...recorded } = spec;
  const { environment, groups, addons, overrides, cloudProvider, drain, timeouts, hooks, ...cluster } =
    recorded;
  const { supply, pools, network, vault, ssh, ...site } = environment;
  const entries: [string, Setting][] = [
    ...settingsIn("", CLUSTER, cluster),
    ["addons", { value: addons.map(({ name }) => name) }],
    ...settingsIn("env.", ENVIRONMENT, site),
    ...settingsIn("env.", SUPPLY, supply),
    ["env.pools", { value: pools.map(({ name }) => name) }],
    ...settingsIn("drain.", DRAIN, drain),
    ...settingsIn("timeouts.", TIMEOUTS, timeouts),
    ...settingsIn("hooks.", HOOKS, hooks),
    ...settingsIn("env.network.", NETWORK, network),
    ...settingsIn("env.vault.", VAULT, vault),
    ...settingsIn("env.ssh.", SSH, ssh),
    ...(cloudProvider ? listed("cloudProvider", CLOUD_PROVIDER, cloudProvider) : []),
    ...pools.flatMap(({ name, ...pool }) => listed(`env.pools.${name}`, POOL, pool)),
    ...Object.entries(overrides).flatMap(([name, override]) =>
      listed(`overrides.${name}`, OVERRIDE, override),
    ),
    ...addons.map((addon): [string, Setting] => [
      `addons.${addon.name}`,
      { value: addon, key: CLUSTER.addons as Key<unknown> },
    ]),
    ...groups.flatMap(({ name, role, ...group }) =>
      listed(groupSection(name), GROUP, {
        ...group,
        count: group.autoscale && group.count,
        pools: group.pools.length < pools.length ? group.pools : undefined,
      }),
    ),
  ];
  return new Map(entries.filter(([, { value }]) => isInUse(value)));
}

/** Every value that a roster has a digest of: the settings, and the part of them that is etcd's. */
export function digestedSettingsOf(spec: Spec): Map<string, Setting> {
  return settingsOf(spec).set(ETCD, { value: etcdInputOf(spec) });
}

export function slowDigest({ name, environment }: Spec, fast: string): string {
  return slowDigestOf(fast, `${name}.${environment.domain}`);
}

/** For each setting that holds a sealed value, a digest of the rest of it. */
export function sealedDigestsOf(spec: Spec): Fingerprints {
  const sealed = [...digestedSettingsOf(spec)].filter(([, { value }]) => holdsSealed(value));
  return Object.fromEntries(sealed.map(([key, { value }]) => [key, slowDigest(spec, digest(value) ?? "")]));
}

/** A digest of a setting that may be published: slow to guess from, if the setting might hold a password. */
export function guardedDigest(spec: Spec, { key, value }: Setting): string | undefined {
  const fast = digest(value);
  const isProne = fast && (holdsSealed(value) || key?.passwordProne || URL_LOGIN.test(JSON.stringify(value)));
  return isProne ? `scrypt:${slowDigest(spec, fast)}` : fast;
}

/**
 * What `ClusterRecord.config` holds of the Spec. Where a program `publishes` it, or has published `last`,
 * no value that may be a secret has a part in it.
 */
export function configRecordOf(spec: Spec, last: Fingerprints | undefined, publishes: boolean): Fingerprints {
  const entries = [...settingsOf(spec)].map(([key, setting]) => {
    const rest = spec.secrets?.sealed[key];
    const isSealed = rest && (publishes || last?.[key] === `scrypt:${rest}`);
    return [key, setting.shown ?? (isSealed ? `scrypt:${rest}` : guardedDigest(spec, setting))];
  });
  return inUse(Object.fromEntries(entries));
}
