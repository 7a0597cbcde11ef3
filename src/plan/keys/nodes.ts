import { overrideOf, overridesAddresses } from "../../model/lookup.js";
import type { Group, NodeOverride, Taint } from "../../model/spec.js";
import { digest, type Fingerprints, inUse, prefixed } from "../fingerprint.js";
import {
  asList,
  asText,
  type Key,
  type KeySubject,
  LIVE,
  LIVE_ON_NODES,
  ON_ROLL,
  RESTARTS_NODES,
  type Table,
} from "./entry.js";

export const GROUP: Table<Group> = {
  name: { ...LIVE, writtenAs: [] },
  role: { ...LIVE, writtenAs: [] },
  count: { ...LIVE, alsoAt: ["cluster.masters", "cluster.nodes"] },
  min: LIVE,
  max: LIVE,
  autoscale: {
    ...LIVE,
    secret: ["prometheus"],
    whenEmpty: "harmful",
    shownAs: ({ idle, cooldown: { up, down }, ...same }) => ({
      ...same,
      idle: `${idle}s`,
      cooldown: { up: `${up}s`, down: `${down}s` },
    }),
  },
  repair: { ...LIVE, shownAs: ({ after, ...same }) => ({ ...same, after: `${after}s` }) },
  // A living node keeps its name, address and pool, so these three have no fingerprint.
  namePattern: { ...ON_ROLL, writtenAs: ["name"] },
  addressing: {
    ...ON_ROLL,
    writtenAs: ["addresses", "networkOffset"],
    shownAs: (given) => ("offset" in given ? `networkOffset ${given.offset}` : given.addresses),
  },
  pools: ON_ROLL,
  cpus: { ...RESTARTS_NODES, inRecord: ({ cpus }) => ({ cpus: String(cpus) }) },
  memoryMiB: {
    ...RESTARTS_NODES,
    writtenAs: ["memory"],
    inRecord: ({ memoryMiB }) => ({ memory: describeMemory(memoryMiB) }),
  },
  diskGiB: {
    ...LIVE_ON_NODES,
    parts: ["disk"],
    writtenAs: ["disk"],
    inRecord: ({ diskGiB }) => inUse({ disk: diskGiB !== undefined && `${diskGiB}Gi` }),
  },
  extraDisksGiB: {
    ...ON_ROLL,
    writtenAs: ["extraDisks"],
    fingerprint: describeDisks,
    shownAs: describeDisks,
  },
  extraDiskMounts: {
    ...ON_ROLL,
    writtenAs: [],
    fingerprint: (mounts) => mounts && asList(mounts.map((mount) => mount || "blank")),
    storedAs: "extraDisks.mount",
  },
  cpuReservation: { ...ON_ROLL, fingerprint: asText },
  memoryReservation: { ...ON_ROLL, fingerprint: (size) => size !== undefined && `${size}Mi` },
  storagePolicy: { ...ON_ROLL, fingerprint: asText },
  extraNetworks: { ...ON_ROLL, fingerprint: describeNetworks, shownAs: describeNetworks },
  localVolumes: { ...LIVE, isChoice: true },
  template: ON_ROLL,
  network: ON_ROLL,
  labels: {
    ...LIVE_ON_NODES,
    parts: ["labels"],
    inRecord: ({ labels }) => prefixed("labels.", labels),
    whenEmpty: "harmless",
  },
  annotations: {
    ...LIVE_ON_NODES,
    parts: ["labels"],
    inRecord: ({ annotations }) => prefixed("annotations.", annotations),
    whenEmpty: "harmless",
  },
  taints: {
    ...LIVE_ON_NODES,
    parts: ["taints"],
    inRecord: ({ taints }) => prefixed("taints.", taintValues(taints)),
    shownAs: taintValues,
    whenEmpty: "harmful",
  },
  kubelet: {
    ...RESTARTS_NODES,
    parts: ["kubelet"],
    alsoAt: ["cluster.kubelet"],
    fingerprint: digest,
    secret: "inside",
  },
  cloudInit: {
    ...ON_ROLL,
    alsoAt: ["cluster.cloudInit"],
    fingerprint: digest,
    secret: "inside",
    passwordProne: true,
  },
};

/** The three lists of addresses share their fingerprints. */
const ADDRESSES: Key<unknown> = {
  change: "live",
  scope: "node",
  parts: ["addresses"],
  storedAs: "overrides.NAME.addresses",
  fingerprint: (_, subject) => addressDigest(subject),
  // The kubelet has to be told, by a flag, to leave the Node's addresses alone.
  besides: [
    {
      change: "restart",
      scope: "node",
      parts: ["kubelet"],
      name: "addresses",
      read: (_, subject) => addressDigest(subject) && "overridden",
    },
  ],
};

export const OVERRIDE: Table<NodeOverride> = {
  // A node's record has these merged with its group's.
  labels: { change: "live", scope: "node", parts: ["labels"], whenEmpty: "harmless" },
  annotations: { change: "live", scope: "node", parts: ["labels"], whenEmpty: "harmless" },
  allocatable: {
    change: "restart",
    scope: "node",
    parts: ["kubelet"],
    fingerprint: digest,
    shownAs: ({ cpuMillis, memoryMiB }) => ({
      cpu: cpuMillis && `${cpuMillis}m`,
      memory: memoryMiB && describeMemory(memoryMiB),
    }),
  },
  internalAddresses: ADDRESSES,
  externalAddresses: ADDRESSES,
  hostnames: ADDRESSES,
  providerID: { change: "on roll", scope: "node", fingerprint: asText },
  podCIDR: { change: "on roll", scope: "node", fingerprint: asText },
};

export function describeMemory(memoryMiB: number): string {
  return memoryMiB % 1024 === 0 ? `${memoryMiB / 1024}Gi` : `${memoryMiB}Mi`;
}

function describeDisks(sizes: number[]): string {
  return asList(sizes.map((size) => `${size}Gi`));
}

function describeNetworks(networks: Group["extraNetworks"]): string {
  return asList(
    networks.map(({ name, subnet, networkOffset, mtu, routes = [] }) =>
      [
        name,
        subnet && `at ${subnet}+${networkOffset}`,
        mtu && `mtu ${mtu}`,
        ...routes.map(({ to, via }) => `to ${to} via ${via}`),
      ]
        .filter(Boolean)
        .join(" "),
    ),
  );
}

/** Reads the cards that have an address back from what `describeNetworks` wrote. */
export function staticCardsIn(fingerprint = ""): { subnet: string; offset: number }[] {
  return [...fingerprint.matchAll(/ at ([\d.]+\/\d+)\+(\d+)/g)].map(([, subnet = "", offset]) => ({
    subnet,
    offset: Number(offset),
  }));
}

function taintValues(taints: Taint[]): Fingerprints {
  return Object.fromEntries(taints.map(({ key, value, effect }) => [`${key}:${effect}`, value ?? ""]));
}

function addressDigest({ spec, node }: KeySubject): string | undefined {
  const override = overrideOf(spec, node);
  const { internalAddresses = [], externalAddresses = [], hostnames = [] } = override;
  return overridesAddresses(override) ? digest([internalAddresses, externalAddresses, hostnames]) : undefined;
}
