import { z } from "zod";
import { VAULT_DEFAULTS as VAULT } from "../../model/vault-defaults.js";
import { DEFAULT_BINARIES_URL } from "../../render/runtime.js";
import { password } from "./addons.js";
import { describeDuration, duration, flag, integer } from "./amounts.js";
import { ownNetwork } from "./devices.js";
import { key, mapKey, words } from "./kit.js";
import { anyText, certificate, choice, hostName, matching, text } from "./names.js";
import { address, anyAddress, host, publicUrl, subnet, url } from "./network.js";
import { nodeSchema } from "./node.js";

const vaultPath = matching(
  "path",
  "a Vault path of letters, digits, '-', '_', '.' and inner '/'",
  /^\w[\w.-]*(\/\w[\w.-]*)*$/,
);
const vaultName = matching("name", "a name of letters, digits, '-', '_' and '.'", /^\w[\w.-]*$/);
const userName = matching("name", "a Linux user name other than root", /^(?!root$)[a-z_][a-z0-9_-]{0,31}$/);
const jumpHost = matching(
  "text",
  "[user@]host[:port]",
  /^(\w[\w.-]*@)?(\w[\w.-]*|\[[\da-f:]+\])(:\d{1,5})?$/i,
);
const proxyException = matching("text", "a host, domain, address or CIDR", /^[\w.*:/[\]-]+$/);
const registry = mapKey(
  (name) => /^(_default|[a-z0-9][a-z0-9.-]*(:\d+)?)$/.test(name),
  "Name a registry by its host, such as registry.k8s.io, with no scheme or path.",
);

const loginHost = mapKey(
  (name) => /^[a-z0-9][a-z0-9.-]*(:\d+)?$/.test(name),
  "Name a registry or a mirror by its host, such as registry.example.com, with no scheme or path.",
);

const registryLogin = z.object({
  user: key(password, "The account."),
  password: key(password, "Its password or token. Set it with `pulumi config set --path --secret`."),
});

const pool = z.object({
  type: key(choice("cluster", "host"), "Whether `name` is a compute cluster or a host."),
  name: key(text, "A bare name or an inventory path. A pool whose nodes stay can't be renamed or taken out."),
  resourcePool: key(text.optional(), "A resource pool below it, such as `k8s/prod`."),
  datastore: key(text.optional(), "Where its VMs are stored. Give this or `datastoreCluster`."),
  datastoreCluster: key(text.optional(), "A datastore cluster with Storage DRS."),
  weight: key(
    integer(0, 1_000_000).prefault(1),
    "Its share of new workers. 0 takes no new nodes. Nothing moves.",
  ),
  zone: key(text.optional(), "Its failure domain, and the nodes' `topology.kubernetes.io/zone`."),
  lost: key(flag.prefault(false), "Its host is dead: evict its nodes, abandon their VMs, make up the count."),
  template: key(text.optional(), "In place of the environment's template."),
  network: key(ownNetwork.optional(), "In place of the environment's network."),
});

const network = z.object({
  name: key(text, "The port group."),
  subnet: key(subnet, "The nodes' range, unless their pool or group has its own."),
  gateway: key(address.optional(), "By default the subnet's first address."),
  dnsServers: key(words(anyAddress).prefault([]), "The nodes' resolvers."),
  domains: key(words(hostName).prefault([]), "The nodes' search domains."),
});

const lifetime = (seconds: number): z.ZodPrefault<typeof duration> =>
  duration.prefault(describeDuration(seconds));

const vault = z.object({
  namespace: key(vaultPath.optional(), "The Vault namespace."),
  userMount: key(
    vaultPath.prefault(VAULT.userMount),
    "The SSH mount that signs logins. A new one has to be applied in `trustedUserMounts` first.",
  ),
  userRole: key(vaultName.prefault(VAULT.userRole), "Its role."),
  hostMount: key(vaultPath.prefault(VAULT.hostMount), "The SSH mount that signs host keys."),
  hostRole: key(vaultName.prefault(VAULT.hostRole), "Its role."),
  trustedUserMounts: key(words(vaultPath).prefault([]), "Further user CAs that nodes trust, for a rotation."),
  trustedHostMounts: key(
    words(vaultPath).prefault([]),
    "Further host CAs that drover trusts, for a rotation.",
  ),
  tokenRole: key(vaultName.prefault(VAULT.tokenRole), "The token role that issues a node's token."),
  signerPolicy: key(vaultName.prefault(VAULT.signerPolicy), "The policy of a node's token."),
  operatorPolicy: key(
    vaultName.optional(),
    "The policy for those who run drover. By default `drover-operator-<name>.<domain>`.",
  ),
  appRoleMount: key(vaultPath.prefault(VAULT.appRoleMount), "Where an AppRole logs in."),
  userCertTtl: key(lifetime(VAULT.userCertSeconds), "Lifetime of a login certificate."),
  hostCertTtl: key(lifetime(VAULT.hostCertSeconds), "Lifetime of host certificates signed from now on."),
  nodeTokenTtl: key(lifetime(VAULT.nodeTokenSeconds), "Lifetime of a node's token."),
  timeout: key(lifetime(VAULT.timeoutSeconds), "How long one request may take."),
  retries: key(
    integer(0, 20).prefault(VAULT.retries),
    "How often a failed request is tried again. Unless it is 0, a run also outlasts an election.",
  ),
});

const ssh = z.object({
  user: key(userName.prefault("drover"), "The account that drover makes on each node and logs in to."),
  jumpHost: key(jumpHost.optional(), "`[user@]host[:port]`, reached with your own SSH configuration."),
  keyType: key(
    choice("ed25519", "ecdsa").prefault("ed25519"),
    "Of logins, new nodes' host keys and the CAs that `drover vault setup` makes. FIPS mode needs `ecdsa`.",
  ),
});

const proxy = z.object({
  http: key(url.optional(), "The proxy for HTTP."),
  https: key(url.optional(), "The proxy for HTTPS."),
  noProxy: key(words(proxyException).prefault([]), "Hosts, domains and ranges that are reached directly."),
});

export const environmentSchema = z.object({
  name: key(text.optional(), "The `{env}` in new nodes' names. By default the file's name."),
  datacenter: key(text, "The vSphere datacenter."),
  domain: key(hostName, "A node's FQDN is `<name>.<domain>`. No DNS records are needed."),
  template: key(text, "The VM template that nodes are cloned from."),
  contentLibrary: key(text.optional(), "Templates are items of this content library."),
  linkedClone: key(flag.prefault(false), "Make linked clones from the template's snapshot."),
  folder: key(text.optional(), "The VM folder."),
  tags: key(z.record(z.string(), z.array(text)).prefault({}), "vSphere tags for the VMs, by category."),
  customAttributes: key(z.record(z.string(), anyText).prefault({}), "vSphere custom attributes, by name."),
  network: key(network, "The nodes' network."),
  pools: key(z.array(pool), "Where VMs run. Ties in placement go by this order."),
  node: key(
    z
      .object({
        master: key(nodeSchema.optional(), "Node keys for masters."),
        worker: key(nodeSchema.optional(), "Node keys for every worker group."),
      })
      .prefault({}),
    "Defaults for every cluster of this site.",
  ),
  vaultAddress: key(publicUrl, "The URL of Vault."),
  vault: key(vault.prefault({}), "Mounts, roles and lifetimes in Vault."),
  ssh: key(ssh.prefault({}), "How drover reaches nodes."),
  binariesUrl: key(
    url.prefault(DEFAULT_BINARIES_URL),
    "Where later joins and upgrades get Kubernetes binaries.",
  ),
  runtimeUrl: key(
    url.optional(),
    "Where they get containerd, runc and the CNI plugins. By default a `binariesUrl` of your own, or else `https://github.com`.",
  ),
  proxy: key(proxy.optional(), "The HTTP proxy that nodes use."),
  registryMirrors: key(
    z.record(registry, words(url)).prefault({}),
    "Mirror URLs, by the registry they stand for.",
  ),
  registryLogins: key(
    z.record(loginHost, registryLogin).optional(),
    "Logins for every pull on every node, by the host of the registry or mirror.",
  ),
  caCertificates: key(z.array(certificate).prefault([]), "Private CAs that nodes trust."),
  ntpServers: key(words(host).prefault([]), "Time servers. By default the template's."),
});

export type EnvironmentKeys = z.output<typeof environmentSchema>;
