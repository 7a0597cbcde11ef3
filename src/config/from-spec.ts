/** The keys that give a Spec back, with every default and inherited key written out. */
import type { ClusterConfig, EnvironmentConfig, NodeConfig } from "../model/config-types.js";
import type { Environment } from "../model/environment.js";
import type { Group, NodeOverride, Spec } from "../model/spec.js";
import { describeDuration } from "./schema/amounts.js";

function environmentKeys({ vault, supply, ...same }: Environment): EnvironmentConfig {
  const { address, userCertSeconds, hostCertSeconds, nodeTokenSeconds, timeoutSeconds, ...names } = vault;
  return {
    ...same,
    ...supply,
    vaultAddress: address,
    vault: {
      ...names,
      userCertTtl: describeDuration(userCertSeconds),
      hostCertTtl: describeDuration(hostCertSeconds),
      nodeTokenTtl: describeDuration(nodeTokenSeconds),
      timeout: describeDuration(timeoutSeconds),
    },
  };
}

function nodeKeys(group: Group, { pools: all }: Environment): NodeConfig {
  const { name: _name, role: _role, count: _count, ...keys } = group;
  const { namePattern, addressing, pools, memoryMiB, diskGiB, extraDisksGiB, ...rest } = keys;
  const { taints, autoscale, repair, extraDiskMounts: mounts, memoryReservation, ...same } = rest;
  return {
    ...same,
    name: namePattern,
    ...("offset" in addressing ? { networkOffset: addressing.offset } : addressing),
    // Left out, the group also gets the pools that are added later.
    pools: pools.length < all.length ? pools : undefined,
    memory: `${memoryMiB}Mi`,
    disk: diskGiB && `${diskGiB}Gi`,
    extraDisks: extraDisksGiB.map((size, at) =>
      mounts?.[at] ? { size: `${size}Gi`, mount: mounts[at] } : `${size}Gi`,
    ),
    extraNetworks: same.extraNetworks.map((card) => (Object.keys(card).length > 1 ? card : card.name)),
    memoryReservation: memoryReservation && `${memoryReservation}Mi`,
    taints: taints.map(({ key, value, effect }) => `${key}${value ? `=${value}` : ""}:${effect}`),
    autoscale: autoscale && {
      ...autoscale,
      idle: describeDuration(autoscale.idle),
      cooldown: {
        up: describeDuration(autoscale.cooldown.up),
        down: describeDuration(autoscale.cooldown.down),
      },
    },
    repair: repair && { ...repair, after: describeDuration(repair.after) },
  };
}

function overrideKeys({
  allocatable,
  ...same
}: NodeOverride): NonNullable<ClusterConfig["overrides"]>[string] {
  const { cpuMillis, memoryMiB } = allocatable ?? {};
  return {
    ...same,
    allocatable: allocatable && { cpu: cpuMillis && `${cpuMillis}m`, memory: memoryMiB && `${memoryMiB}Mi` },
  };
}

export function keysOf(spec: Spec): { env: EnvironmentConfig; cluster: ClusterConfig } {
  const { secrets: _secrets, publicFields: _publicFields, ...keys } = spec;
  const { environment, groups, drain, timeouts, overrides, requests, backups, ...same } = keys;
  const [masters, ...workers] = groups;
  const cluster: ClusterConfig = {
    ...same,
    ...requests,
    networkPolicy: spec.networkPolicy ?? false,
    backups: backups && { ...backups, every: describeDuration(backups.every) },
    masters: masters?.count,
    master: masters && nodeKeys(masters, environment),
    groups: Object.fromEntries(
      workers.map((group) => [group.name, { count: group.count, ...nodeKeys(group, environment) }]),
    ),
    drain: { timeout: describeDuration(drain.timeoutSeconds), force: drain.force },
    timeouts: {
      boot: describeDuration(timeouts.bootSeconds),
      join: describeDuration(timeouts.joinSeconds),
      ready: describeDuration(timeouts.readySeconds),
    },
    overrides: Object.fromEntries(
      Object.entries(overrides).map(([name, each]) => [name, overrideKeys(each)]),
    ),
  };
  // This drops the keys that are undefined.
  return JSON.parse(JSON.stringify({ env: environmentKeys(environment), cluster }));
}
