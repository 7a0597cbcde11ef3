import { slowDigestOf } from "../model/digest.js";
import { MASTER_GROUP, type Spec } from "../model/spec.js";
import { digest, type Fingerprints, holdsSealed, inUse } from "./fingerprint.js";

/** The value of a key that stands for a group, pool, override or the cloud provider as a whole. */
export const LISTED = "listed";

/** Keys of a Spec whose name in a stack file is another. */
const WRITTEN_AS: Record<string, string> = {
  namePattern: "name",
  addressing: "addresses",
  memoryMiB: "memory",
  diskGiB: "disk",
  extraDisksGiB: "extraDisks",
  userCertSeconds: "userCertTtl",
  hostCertSeconds: "hostCertTtl",
  nodeTokenSeconds: "nodeTokenTtl",
};
const UNITS: Record<string, string> = { MiB: "Mi", GiB: "Gi", Seconds: "s" };
const CHOICES = new Set(["localVolumes", "placement", "podNetwork"]);

/** Free-form settings that commonly hold a password, and the login of a URL. */
const PASSWORD_PRONE = /\.cloudInit$|^hooks\.|^addons\.|^cloudProvider\.password$/;
const URL_LOGIN = /:\/\/[^/"\s]+@/;

export interface Setting {
  value: unknown;
  /** The value as text, where it is short and can't be a secret. */
  shown?: string;
}

export function groupSection(group: string): string {
  return group === MASTER_GROUP ? group : `groups.${group}`;
}

function settingsIn(prefix: string, fields: object): [string, Setting][] {
  return Object.entries(fields).map(([field, value]) => {
    const name = WRITTEN_AS[field] ?? field.replace(/Seconds$/, "");
    const unit = UNITS[/(MiB|GiB|Seconds)$/.exec(field)?.[0] ?? ""] ?? "";
    const isShort = typeof value === "number" || typeof value === "boolean" || CHOICES.has(name);
    return [`${prefix}${name}`, { value, ...(isShort && { shown: `${value}${unit}` }) }];
  });
}

function isInUse(value: unknown): boolean {
  return value !== undefined && value !== false && !["{}", "[]"].includes(JSON.stringify(value));
}

function listed(key: string, fields: object): [string, Setting][] {
  return [[key, { value: LISTED, shown: LISTED }], ...settingsIn(`${key}.`, fields)];
}

/**
 * Every setting that is in use, by its config key. A key that is added to the Spec is in here by itself.
 * Counts, requests and the version are not: the roster holds what came of them.
 */
export function settingsOf(spec: Spec): Map<string, Setting> {
  const { requests, kubernetesVersion, secrets, ...recorded } = spec;
  const { environment, groups, addons, overrides, cloudProvider, drain, timeouts, hooks, ...cluster } =
    recorded;
  const { supply, pools, network, vault, ssh, ...site } = environment;
  const sections = { drain, timeouts, hooks, "env.network": network, "env.vault": vault, "env.ssh": ssh };
  const entries = [
    ...settingsIn("", { ...cluster, addons: addons.map(({ name }) => name) }),
    ...settingsIn("env.", { ...site, ...supply, pools: pools.map(({ name }) => name) }),
    ...Object.entries(sections).flatMap(([key, fields]) => settingsIn(`${key}.`, fields)),
    ...(cloudProvider ? listed("cloudProvider", cloudProvider) : []),
    ...pools.flatMap(({ name, ...pool }) => listed(`env.pools.${name}`, pool)),
    ...Object.entries(overrides).flatMap(([name, override]) => listed(`overrides.${name}`, override)),
    ...addons.map((addon): [string, Setting] => [`addons.${addon.name}`, { value: addon }]),
    ...groups.flatMap(({ name, role, ...group }) =>
      listed(groupSection(name), {
        ...group,
        count: group.autoscale && group.count,
        pools: group.pools.length < pools.length ? group.pools : undefined,
      }),
    ),
  ];
  return new Map(entries.filter(([, { value }]) => isInUse(value)));
}

export function slowDigest({ name, environment }: Spec, fast: string): string {
  return slowDigestOf(fast, `${name}.${environment.domain}`);
}

/** For each setting that holds a sealed value, a digest of the rest of it. */
export function sealedDigestsOf(spec: Spec): Fingerprints {
  const sealed = [...settingsOf(spec)].filter(([, { value }]) => holdsSealed(value));
  return Object.fromEntries(sealed.map(([key, { value }]) => [key, slowDigest(spec, digest(value) ?? "")]));
}

/** A digest of a setting that may be published: slow to guess from, if the setting might hold a password. */
export function guardedDigest(spec: Spec, key: string, value: unknown): string | undefined {
  const fast = digest(value);
  const isProne =
    fast && (holdsSealed(value) || PASSWORD_PRONE.test(key) || URL_LOGIN.test(JSON.stringify(value)));
  return isProne ? `scrypt:${slowDigest(spec, fast)}` : fast;
}

/**
 * What `ClusterRecord.config` holds of the Spec. Where a program `publishes` it, or has published `last`,
 * no value that may be a secret has a part in it.
 */
export function configRecordOf(spec: Spec, last: Fingerprints | undefined, publishes: boolean): Fingerprints {
  const entries = [...settingsOf(spec)].map(([key, { value, shown }]) => {
    const rest = spec.secrets?.sealed[key];
    const isSealed = rest && (publishes || last?.[key] === `scrypt:${rest}`);
    return [key, shown ?? (isSealed ? `scrypt:${rest}` : guardedDigest(spec, key, value))];
  });
  return inUse(Object.fromEntries(entries));
}
