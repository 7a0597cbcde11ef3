import type { Addon, CloudProvider, DrainSettings, Requests, Spec } from "../../model/spec.js";
import { NO_PREFIX } from "../../render/api-server.js";
import { digest, inUse, SEALED } from "../fingerprint.js";
import {
  asText,
  FIXED,
  type Key,
  LIVE,
  LIVE_ON_MASTERS,
  LIVE_ON_NODES,
  RESTARTS_MASTERS,
  RESTARTS_NODES,
  type Table,
} from "./entry.js";

type Nested = "environment" | "groups" | "overrides" | "drain" | "timeouts" | "requests";

export const CLUSTER: Table<Omit<Spec, Nested>> = {
  name: { ...FIXED, fingerprint: asText },
  podSubnet: { ...FIXED, fingerprint: asText },
  serviceSubnet: { ...FIXED, fingerprint: asText },
  clusterDomain: { ...FIXED, fingerprint: asText },
  bootstrap: { ...FIXED, fingerprint: asText },
  endpoint: { ...FIXED, fingerprint: asText },
  externalEndpoint: { ...FIXED, fingerprint: asText },

  // The API server's rules for anonymous callers depend on the version, as do kube-proxy, CoreDNS and containerd.
  kubernetesVersion: {
    ...RESTARTS_NODES,
    parts: ["version", "runtime"],
    masterParts: ["controlPlane", "builtins"],
    inRecord: ({ kubernetesVersion }) => inUse({ kubernetesVersion }),
  },
  containerdVersion: { ...RESTARTS_NODES, parts: ["runtime"], fingerprint: asText },
  // Only its coming and going restarts a node. What it holds is in CLOUD_PROVIDER.
  cloudProvider: { ...RESTARTS_NODES, parts: ["kubelet"], fingerprint: (given) => given && "vsphere" },
  // Its `dns` and `proxy` are for the builtins. Whether etcd restarts too follows from `etcdSettings`.
  kubeadm: {
    ...RESTARTS_MASTERS,
    parts: ["controlPlane", "builtins"],
    fingerprint: digest,
    secret: "inside",
  },
  certSANs: {
    ...RESTARTS_MASTERS,
    parts: ["controlPlane"],
    fingerprint: (names) => digest(names.toSorted()),
  },
  endpointName: { ...RESTARTS_MASTERS, parts: ["controlPlane"], fingerprint: asText },
  oidc: {
    ...RESTARTS_MASTERS,
    parts: ["controlPlane"],
    fingerprint: digest,
    besides: [
      { ...LIVE_ON_MASTERS, parts: ["logins"], name: "oidc.systemNames", read: (oidc) => oidc && "refused" },
      {
        ...LIVE_ON_MASTERS,
        parts: ["logins"],
        name: "oidc.prefix",
        read: (oidc) =>
          oidc?.usernamePrefix === SEALED ? SEALED : oidc?.usernamePrefix === NO_PREFIX && "none",
      },
    ],
    secret: "inside",
  },
  // Every node's sandbox image comes from there.
  imageRepository: {
    ...RESTARTS_NODES,
    parts: ["runtime"],
    masterParts: ["controlPlane", "etcd", "builtins"],
    fingerprint: asText,
  },

  routerId: { ...LIVE_ON_MASTERS, parts: ["endpoint"], fingerprint: asText },
  kubeProxy: { ...LIVE_ON_MASTERS, parts: ["builtins"], fingerprint: digest, secret: "inside" },
  // Only its coming and going reaches the nodes. Its addresses are an object in the cluster.
  loadBalancer: {
    ...LIVE_ON_NODES,
    parts: ["firewall"],
    fingerprint: (given) => given && "MetalLB",
    whenEmpty: "harmful",
  },
  metrics: {
    ...LIVE_ON_NODES,
    parts: ["serving"],
    masterParts: ["firewall"],
    fingerprint: (isOn) => isOn && "true",
    besides: [
      {
        ...RESTARTS_MASTERS,
        parts: ["controlPlane", "etcd"],
        name: "metrics.ports",
        read: (isOn) => isOn && "open",
      },
    ],
    whenEmpty: "harmful",
  },
  backups: {
    ...LIVE_ON_MASTERS,
    parts: ["backups"],
    fingerprint: digest,
    secret: ["accessKey", "secretKey"],
    shownAs: (backups) => ({ ...backups, every: `${backups.every}s` }),
    whenEmpty: "harmful",
  },
  podNetwork: { ...LIVE_ON_MASTERS, fingerprint: asText, isChoice: true },
  flannel: { ...LIVE_ON_MASTERS, fingerprint: digest },
  networkPolicy: { ...LIVE, whenEmpty: "harmful" },
  addons: { ...LIVE, passwordProne: true, whenEmpty: "harmful" },
  placement: { ...LIVE, isChoice: true },
  antiAffinity: LIVE,
  protect: { ...LIVE, whenEmpty: "harmful" },
  ignorePreflightErrors: LIVE,
  maxUnavailable: LIVE,
  maxSurge: LIVE,
  parallelism: LIVE,
  remove: LIVE,
  release: LIVE,
  hooks: { ...LIVE, passwordProne: true, whenEmpty: "harmful" },
  secrets: { ...LIVE, writtenAs: [] },
  publicFields: { ...LIVE, writtenAs: [] },
};

export const REQUESTS: Table<Requests> = {
  replace: { change: "live", scope: "node" },
  roll: LIVE_ON_NODES,
  reboot: { ...RESTARTS_NODES, parts: ["reboot"] },
  patch: { ...RESTARTS_NODES, parts: ["patch"] },
  rebalance: LIVE_ON_NODES,
  renew: { ...RESTARTS_NODES, parts: ["trust", "kubeletCertificates"], masterParts: ["certificates"] },
};

export const DRAIN: Table<DrainSettings> = {
  timeoutSeconds: { ...LIVE, writtenAs: ["timeout"] },
  force: LIVE,
};

export const TIMEOUTS: Table<Spec["timeouts"]> = {
  bootSeconds: { ...LIVE, writtenAs: ["boot"] },
  joinSeconds: { ...LIVE, writtenAs: ["join"] },
  readySeconds: { ...LIVE, writtenAs: ["ready"] },
};

const HOOK: Key<string[]> = { ...LIVE, passwordProne: true };

export const HOOKS: Table<Spec["hooks"]> = {
  // These two can stop a run, so a site may rely on them as guards.
  beforeUp: { ...HOOK, whenEmpty: "harmful" },
  beforeDestroy: { ...HOOK, whenEmpty: "harmful" },
  afterUp: HOOK,
  afterDestroy: HOOK,
  nodeAdded: HOOK,
  nodeRemoved: HOOK,
};

export const ADDON: Table<Addon> = {
  name: LIVE,
  chart: LIVE,
  repo: { ...LIVE, secret: "value" },
  version: LIVE,
  namespace: LIVE,
  valuesFiles: { ...LIVE, whenEmpty: "harmful" },
  values: { ...LIVE, secret: "inside", passwordProne: true, whenEmpty: "harmful" },
  manifests: { ...LIVE, whenEmpty: "harmful" },
  podNetwork: LIVE,
  wait: LIVE,
};

export const CLOUD_PROVIDER: Table<CloudProvider> = {
  server: LIVE,
  port: LIVE,
  user: { ...LIVE, secret: "value" },
  password: { ...LIVE, secret: "value", passwordProne: true },
  caCertificate: { ...LIVE, secret: "value" },
  insecure: LIVE,
  csi: LIVE,
  storagePolicy: LIVE,
  images: LIVE,
};
