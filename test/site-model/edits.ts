/** The edits that stories make. edits.test.ts shows that they cover every key. */
import { RECIPIENT } from "../support/specs.js";
import { CLOUD_PROVIDER, type Edit } from "./files.js";

const PEM = "-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----";
const flag = (name: string) => ({ extraArgs: [{ name, value: "1" }] });

/** One edit for each of these keys of a section. */
function each(section: string, values: Record<string, unknown>, along: Edit = {}): Edit[] {
  return Object.entries(values).map(([key, value]) => ({ ...along, [`${section}.${key}`]: value }));
}

const ON_NODES = {
  cpus: 8,
  memory: "16Gi",
  disk: "100Gi",
  labels: { tier: "a" },
  annotations: { owner: "a" },
  taints: "busy:NoSchedule",
  kubelet: { maxPods: 50 },
};

/** These give nodes work. */
export const STIRRING: Edit[] = [
  ...each("cluster.master", ON_NODES),
  ...each("cluster.worker", ON_NODES),
  { "cluster.worker.taints": "away:NoExecute" },
  ...each("cluster.overrides.prod-w01", {
    labels: { own: "a" },
    annotations: { own: "a" },
    allocatable: { memory: "1Gi" },
    internalAddresses: "10.1.1.1",
    externalAddresses: "10.1.1.2",
    hostnames: "a.test",
  }),
  ...each("cluster", {
    kubelet: { podPidsLimit: 500 },
    certSANs: "a.test",
    endpointName: "api.test",
    oidc: { issuerUrl: "https://id.test", clientId: "k8s" },
    imageRepository: "mirror.test/k8s",
    containerdVersion: "2.4.2",
    ignorePreflightErrors: ["Swap"],
    routerId: 7,
    metrics: true,
    loadBalancer: { addresses: "10.20.0.200-220" },
    backups: { to: "/mnt/backups", recipients: [RECIPIENT] },
    kubeProxy: { mode: "ipvs" },
    cloudProvider: CLOUD_PROVIDER,
  }),
  { "cluster.cloudProvider": undefined },
  ...each("cluster.kubeadm", {
    apiServer: flag("v"),
    etcd: { local: flag("quota-backend-bytes") },
    dns: { imageTag: "v1.12.0" },
  }),
  ...each("env", {
    proxy: { http: "http://proxy.test" },
    caCertificates: [PEM],
    registryMirrors: { "docker.io": "https://mirror.test" },
    registryLogins: { "registry.test": { user: "pull", password: "x" } },
    ntpServers: "ntp.test",
    folder: "k8s",
    "pools.0.zone": "a",
    "vault.hostMount": "next-host",
    "vault.trustedUserMounts": "next-user",
    "vault.trustedHostMounts": "old-host",
  }),
];

/** These bring, take or upgrade nodes, which has the most phases. */
export const RESHAPING: Edit[] = [
  ...["1.36.9", "1.37.0"].map((version) => ({ "cluster.kubernetesVersion": version })),
  ...[1, 3, 5].map((count) => ({ "cluster.masters": count })),
  ...[0, 2, 5].map((count) => ({ "cluster.groups.worker.count": count })),
  { "cluster.groups.db": { count: 2, networkOffset: 60 } },
  ...["prod-w01", "prod-m01"].map((name) => ({ "cluster.remove": name })),
  {
    "cluster.groups.far": {
      count: 1,
      networkOffset: 40,
      network: { name: "VLAN 21", subnet: "10.21.0.0/24" },
    },
  },
  { "env.pools.1.lost": true },
];

/** Each makes a request with a value. */
export const REQUESTS: ((value: number) => Edit)[] = [
  (value) => ({ "cluster.renew": value }),
  ...["prod-m01", "prod-m02", "prod-w02"].map((name) => (value: number) => ({
    [`cluster.replace.${name}`]: value,
  })),
  (value) => ({ "cluster.roll.worker": value, "cluster.worker.template": `workers-${value}` }),
  (value) => ({ "cluster.roll.master": value, "cluster.roll.worker": value, "env.template": `all-${value}` }),
  (value) => ({
    "cluster.roll.worker": value,
    "cluster.worker.template": `surged-${value}`,
    "cluster.maxSurge": 1,
  }),
  (value) => ({ "cluster.reboot.worker": value, "cluster.reboot.prod-m01": value }),
  (value) => ({
    "cluster.patch.master": value,
    "cluster.patch.prod-w01": value,
    "cluster.patch.prod-w02": value,
  }),
  (value) => ({
    "cluster.rebalance": value,
    "env.pools.0.weight": value % 2 ? 0 : 1,
    "env.pools.1.weight": 3,
  }),
];

const ON_ROLL: Edit[] = [
  ...each("env", {
    name: "other",
    datacenter: "Other DC",
    template: "debian-13",
    contentLibrary: "images",
    linkedClone: true,
    "ssh.keyType": "ecdsa",
    "network.name": "Other Network",
    "network.gateway": "10.20.0.254",
    "network.dnsServers": "10.20.0.3",
    "network.domains": "other.test",
  }),
  ...each("env.pools.0", {
    type: "host",
    resourcePool: "k8s",
    datastore: "nfs",
    template: "a",
    network: "A",
  }),
  { "env.pools.0.datastore": undefined, "env.pools.0.datastoreCluster": "all" },
  ...each("cluster.worker", {
    name: "node{index}",
    networkOffset: 80,
    addresses: "10.20.0.100-120",
    pools: ["Rack A"],
    extraDisks: ["10Gi", { size: "10Gi", mount: "/var/lib/data" }],
    extraNetworks: ["Storage"],
    cpuReservation: 1000,
    memoryReservation: "1Gi",
    storagePolicy: "gold",
    template: "b",
    network: "B",
    cloudInit: { packages: ["jq"] },
  }),
  ...each("cluster.overrides.prod-w01", { providerID: "vsphere://1", podCIDR: "10.244.9.0/24" }),
];

/** A cluster that has nodes refuses these. */
export const FIXED: Edit[] = [
  ...each("cluster", {
    name: "other",
    podSubnet: "10.245.0.0/16",
    serviceSubnet: "10.112.0.0/12",
    clusterDomain: "other.internal",
    endpoint: "10.20.0.11",
  }),
  {
    "cluster.bootstrap": "none",
    "cluster.endpoint": undefined,
    "cluster.addons": undefined,
    "cluster.cloudProvider": undefined,
    "cluster.overrides": undefined,
  },
  { "cluster.endpoint": undefined, "cluster.externalEndpoint": "lb.test" },
  ...each("env", {
    domain: "other.test",
    "network.subnet": "10.20.0.0/23",
    "ssh.user": "admin",
    "pools.0.name": "Rack Z",
  }),
  { "env.vault.userMount": "next-user" },
];

const HOOKS = ["beforeUp", "afterUp", "beforeDestroy", "afterDestroy", "nodeAdded", "nodeRemoved"];
const ADDON = { name: "db", chart: "db", repo: "https://charts.test", version: "1.0.0" };

/** No step applies these. */
const QUIET: Edit[] = [
  ...each("env", {
    tags: { team: ["a"] },
    customAttributes: { owner: "a" },
    binariesUrl: "https://dl.test",
    runtimeUrl: "https://hub.test",
    vaultAddress: "https://vault.test",
    "ssh.jumpHost": "jump.test",
    "pools.0.weight": 5,
  }),
  ...each("env.vault", {
    ...{
      namespace: "a",
      userRole: "a",
      hostRole: "a",
      tokenRole: "a",
      signerPolicy: "a",
      operatorPolicy: "a",
    },
    ...{
      appRoleMount: "a",
      userCertTtl: "7m",
      hostCertTtl: "700h",
      nodeTokenTtl: "7m",
      timeout: "7s",
      retries: 7,
    },
  }),
  ...each("cluster", {
    ...{
      podNetwork: "none",
      flannel: { image: "mirror.test/flannel:v1" },
      networkPolicy: false,
      placement: "roundRobin",
      antiAffinity: false,
    },
    ...{
      protect: true,
      maxUnavailable: 3,
      parallelism: 2,
      release: "prod-w09",
      addons: [{ ...ADDON, name: "web" }],
    },
    ...{
      "drain.timeout": "1m",
      "drain.force": true,
      "timeouts.boot": "1m",
      "timeouts.join": "1m",
      "timeouts.ready": "1m",
    },
    hooks: { afterUp: ["false"] },
  }),
  ...each("cluster.hooks", Object.fromEntries(HOOKS.map((name) => [name, ["true"]]))),
  ...each("cluster.worker", { min: 0, max: 9, repair: {}, localVolumes: "discard" }),
  { "cluster.worker.min": 2, "cluster.worker.max": 9, "cluster.worker.autoscale": {} },
  ...each(
    "cluster.cloudProvider",
    {
      server: "vc2",
      port: 8443,
      user: "b@vsphere.local",
      password: "y",
      caCertificate: PEM,
      insecure: true,
      csi: false,
      storagePolicy: "gold",
      images: { cpi: "mirror.test/cpi:v1" },
    },
    { "cluster.cloudProvider": CLOUD_PROVIDER },
  ),
  ...each(
    "cluster.addons.0",
    {
      name: "db2",
      chart: "db2",
      repo: "https://other.test",
      version: "1.1.0",
      namespace: "db",
      valuesFiles: ["addons/db.yaml"],
      values: { a: 1 },
      wait: false,
    },
    { "cluster.addons": [ADDON] },
  ),
  { "cluster.addons": [{ name: "db" }], "cluster.addons.0.manifests": ["addons/db.yaml"] },
  { "cluster.addons": [ADDON], "cluster.addons.0.podNetwork": true, "cluster.podNetwork": "none" },
];

export const EDITS: Edit[] = [
  ...STIRRING,
  ...RESHAPING,
  ...REQUESTS.map((ask) => ask(1)),
  ...ON_ROLL,
  ...FIXED,
  ...QUIET,
];
