import { hasLogin } from "../model/logins.js";
import { groupOf, overrideOf, type Placed } from "../model/lookup.js";
import type { NodeOverride, Spec } from "../model/spec.js";
import { digest, type Fingerprints, inUse, SEALED } from "./fingerprint.js";

/** The settings whose change drains the node and restarts its Kubernetes parts. */
export function restartSettings(spec: Spec, node: Placed): Fingerprints {
  const { proxy, caCertificates } = spec.environment.supply;
  const host = { proxy: digest(proxy), caCertificates: digest(caCertificates) };
  if (spec.bootstrap === "none") return inUse(host);
  const group = groupOf(spec, node);
  const override = overrideOf(spec, node);
  return inUse({
    ...host,
    kubelet: digest(group.kubelet),
    allocatable: digest(override.allocatable),
    addresses: addressDigest(override) && "overridden",
    cloudProvider: spec.cloudProvider && "vsphere",
    ...(group.role === "master" && {
      kubeadm: digest(spec.kubeadm),
      certSANs: digest(spec.certSANs.toSorted()),
      endpointName: spec.endpointName,
      oidc: digest(spec.oidc),
      imageRepository: spec.imageRepository,
    }),
  });
}

/** Live settings of the whole cluster, and whose nodes a change of each shows on. */
const LIVE: Record<string, { on: "all" | "masters"; read: (spec: Spec) => string | undefined }> = {
  registryMirrors: { on: "all", read: ({ environment }) => digest(environment.supply.registryMirrors) },
  "registryMirrors.readers": { on: "all", read: mirrorReaders },
  ntpServers: { on: "all", read: ({ environment }) => environment.supply.ntpServers.join(", ") },
  folder: { on: "all", read: ({ environment }) => environment.folder },
  tags: { on: "all", read: ({ environment }) => digest(environment.tags) },
  customAttributes: { on: "all", read: ({ environment }) => digest(environment.customAttributes) },
  "vault.userMount": { on: "all", read: ({ environment }) => environment.vault.userMount },
  "vault.hostMount": { on: "all", read: ({ environment }) => environment.vault.hostMount },
  "vault.trustedUserMounts": {
    on: "all",
    read: ({ environment }) => asSet(environment.vault.trustedUserMounts),
  },
  "vault.trustedHostMounts": {
    on: "all",
    read: ({ environment }) => asSet(environment.vault.trustedHostMounts),
  },
  "oidc.systemNames": { on: "masters", read: (spec) => spec.oidc && "refused" },
  routerId: { on: "masters", read: (spec) => spec.routerId?.toString() },
  kubeProxy: { on: "masters", read: (spec) => digest(spec.kubeProxy) },
  podNetwork: { on: "masters", read: (spec) => spec.podNetwork },
  flannel: { on: "masters", read: (spec) => digest(spec.flannel) },
};

/** What `ClusterRecord.settings` holds. */
export function clusterSettings(spec: Spec): Fingerprints {
  return inUse({
    "ssh.user": spec.environment.ssh.user,
    ...Object.fromEntries(Object.entries(LIVE).map(([key, { read }]) => [key, read(spec)])),
    ...Object.fromEntries(
      Object.entries(spec.overrides).map(([name, override]) => [addressesKey(name), addressDigest(override)]),
    ),
  });
}

/** The keys of `ClusterRecord.settings` that bear on one node. */
export function liveKeysOf(node: { name: string; role: string }): string[] {
  const shared = Object.entries(LIVE).filter(([, { on }]) => on === "all" || node.role === "master");
  return [...shared.map(([key]) => key), addressesKey(node.name)];
}

/** Who may read a mirror's login on a node. It is on record, so that a node whose files are more open gets mended. */
function mirrorReaders({ environment }: Spec): string | undefined {
  const urls = Object.values(environment.supply.registryMirrors).flat();
  if (urls.includes(SEALED)) return SEALED;
  return urls.some(hasLogin) ? "root" : undefined;
}

function addressesKey(name: string): string {
  return `overrides.${name}.addresses`;
}

function addressDigest(override: NodeOverride): string | undefined {
  const { internalAddresses = [], externalAddresses = [], hostnames = [] } = override;
  const lists = [internalAddresses, externalAddresses, hostnames];
  return lists.some((list) => list.length > 0) ? digest(lists) : undefined;
}

function asSet(items: string[]): string {
  return items.toSorted().join(", ");
}
