import type {
  Environment,
  Network,
  Pool,
  SshSettings,
  Supply,
  VaultSettings,
} from "../../model/environment.js";
import { hasLogin } from "../../model/logins.js";
import { networkOf, templateOf } from "../../model/lookup.js";
import { subnetsOf } from "../../model/networks.js";
import { namesApiRoot } from "../../render/mirrors.js";
import { digest, inUse, SEALED } from "../fingerprint.js";
import {
  asList,
  asSet,
  asText,
  FIXED,
  type Key,
  type KeySubject,
  LIVE,
  LIVE_ON_NODES,
  ON_ROLL,
  RESTARTS_NODES,
  type Table,
} from "./entry.js";

export const ENVIRONMENT: Table<Omit<Environment, "supply" | "pools" | "network" | "vault" | "ssh">> = {
  name: ON_ROLL,
  domain: { ...FIXED, fingerprint: asText },
  // This fingerprint covers a pool's and a group's template too.
  template: {
    ...ON_ROLL,
    fingerprint: (_, { spec, node }) => templateOf(spec, node),
    besides: [{ ...ON_ROLL, name: "templateId", read: (_, subject) => templateIdOf(subject) }],
  },
  contentLibrary: { ...ON_ROLL, fingerprint: asText },
  linkedClone: { ...ON_ROLL, fingerprint: (isLinked) => isLinked && "true" },
  datacenter: { ...ON_ROLL, fingerprint: asText },
  folder: { ...LIVE_ON_NODES, fingerprint: asText },
  tags: { ...LIVE_ON_NODES, fingerprint: digest },
  customAttributes: { ...LIVE_ON_NODES, fingerprint: digest, whenEmpty: "harmless" },
};

export const SUPPLY: Table<Supply> = {
  binariesUrl: { ...LIVE, secret: "value" },
  runtimeUrl: { ...LIVE, secret: "value" },
  proxy: {
    ...RESTARTS_NODES,
    parts: ["runtime"],
    fingerprint: digest,
    withoutKubernetes: true,
    secret: ["http", "https"],
  },
  caCertificates: {
    ...RESTARTS_NODES,
    parts: ["runtime"],
    fingerprint: digest,
    withoutKubernetes: true,
    secret: "value",
  },
  registryMirrors: {
    ...LIVE_ON_NODES,
    parts: ["mirrors"],
    fingerprint: digest,
    besides: [
      { ...LIVE_ON_NODES, parts: ["mirrors"], name: "registryMirrors.readers", read: mirrorReaders },
      { ...LIVE_ON_NODES, parts: ["mirrors"], name: "registryMirrors.paths", read: mirrorPaths },
    ],
    secret: "inside",
  },
  registryLogins: {
    ...LIVE_ON_NODES,
    parts: ["mirrors"],
    fingerprint: digest,
    secret: "inside",
    passwordProne: true,
  },
  ntpServers: { ...LIVE_ON_NODES, parts: ["time"], fingerprint: asList },
};

export const POOL: Table<Pool> = {
  type: { ...ON_ROLL, fingerprint: asText, storedAs: "poolType" },
  name: FIXED,
  resourcePool: { ...ON_ROLL, fingerprint: asText },
  datastore: { ...ON_ROLL, fingerprint: asText },
  datastoreCluster: { ...ON_ROLL, fingerprint: asText },
  weight: LIVE,
  zone: { ...LIVE_ON_NODES, parts: ["labels"], inRecord: ({ zone }) => inUse({ zone }) },
  lost: LIVE,
  template: ON_ROLL,
  network: ON_ROLL,
};

export const NETWORK: Table<Network> = {
  // These fingerprints cover a pool's and a group's network too.
  name: { ...ON_ROLL, fingerprint: (_, { spec, node }) => networkOf(spec, node).name, storedAs: "network" },
  subnet: {
    ...FIXED,
    fingerprint: asText,
    besides: [
      {
        ...ON_ROLL,
        name: "network.subnet",
        read: (site, { spec, node }) => networkOf(spec, node).subnet !== site && networkOf(spec, node).subnet,
      },
      // Every node lets the other subnets through its firewall, and flannel tunnels to them.
      {
        ...LIVE_ON_NODES,
        parts: ["firewall"],
        name: "subnets",
        read: (_, { spec }) => subnetsOf(spec).length > 1 && asSet(subnetsOf(spec)),
      },
    ],
  },
  gateway: { ...ON_ROLL, fingerprint: (_, { spec, node }) => networkOf(spec, node).gateway },
  dnsServers: { ...ON_ROLL, fingerprint: asList },
  domains: { ...ON_ROLL, fingerprint: asList },
};

const TRUST: Key<unknown> = { ...LIVE_ON_NODES, parts: ["trust"] };

export const VAULT: Table<VaultSettings> = {
  address: { ...LIVE, writtenAs: [], alsoAt: ["env.vaultAddress"] },
  namespace: LIVE,
  userMount: { ...TRUST, fingerprint: asText, storedAs: "vault.userMount" },
  userRole: LIVE,
  hostMount: { ...TRUST, fingerprint: asText, storedAs: "vault.hostMount" },
  hostRole: LIVE,
  trustedUserMounts: { ...TRUST, fingerprint: asSet, storedAs: "vault.trustedUserMounts" },
  trustedHostMounts: { ...TRUST, fingerprint: asSet, storedAs: "vault.trustedHostMounts" },
  tokenRole: LIVE,
  signerPolicy: LIVE,
  operatorPolicy: LIVE,
  appRoleMount: LIVE,
  userCertSeconds: { ...LIVE, writtenAs: ["userCertTtl"] },
  hostCertSeconds: { ...LIVE, writtenAs: ["hostCertTtl"] },
  nodeTokenSeconds: { ...LIVE, writtenAs: ["nodeTokenTtl"] },
  timeoutSeconds: { ...LIVE, writtenAs: ["timeout"] },
  retries: LIVE,
};

export const SSH: Table<SshSettings> = {
  user: {
    ...FIXED,
    fingerprint: asText,
    storedAs: "ssh.user",
    storedIn: "cluster.settings",
    besides: [{ ...ON_ROLL, name: "ssh.user", read: asText }],
  },
  jumpHost: LIVE,
  keyType: { ...ON_ROLL, fingerprint: asText, storedAs: "ssh.keyType", isChoice: true },
};

/** The id tells a rebuilt template from the old one of the same name. */
function templateIdOf({ spec, node, templates }: KeySubject): string | undefined {
  const template = templateOf(spec, node);
  return Object.hasOwn(templates, template) ? templates[template] : undefined;
}

/** Who may read a mirror's login on a node. It is on record, so that a node whose files are more open gets mended. */
function mirrorReaders(mirrors: Supply["registryMirrors"]): string | undefined {
  const urls = Object.values(mirrors).flat();
  if (urls.includes(SEALED)) return SEALED;
  return urls.some(hasLogin) ? "root" : undefined;
}

/** It is on record that a path is taken as it is, so that a node which adds /v2 to it gets mended. */
function mirrorPaths(mirrors: Supply["registryMirrors"]): string | undefined {
  const urls = Object.values(mirrors).flat();
  if (urls.includes(SEALED)) return SEALED;
  return urls.some(namesApiRoot) ? "as written" : undefined;
}
