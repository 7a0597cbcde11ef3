import { deepMerge, section } from "../model/json.js";
import type { NodeRecord, Roster } from "../model/roster.js";
import type { JsonObject, Spec } from "../model/spec.js";
import { apiServerDefaults, flagsOf } from "./api-server.js";
import type { NodeFile } from "./files.js";
import { PATCHES } from "./kubelet.js";
import { inKeyOrder } from "./order.js";

const API = "kubeadm.k8s.io/v1beta4";
export const CRI_SOCKET = "unix:///run/containerd/containerd.sock";
export const API_PORT = 6443;
export const METRICS_PORTS = { etcd: 2381, controllerManager: 10_257, scheduler: 10_259 };
export const KUBEADM_CONFIG = "/etc/drover/kubeadm.yaml";

/** Describes the token that `kubeadm init` insists on making. Each join gets its own, so this one is deleted. */
export const UNUSED_TOKEN = "Made by kubeadm init, and not used";

function sharedEndpoint(spec: Spec): string | undefined {
  return spec.externalEndpoint ?? (spec.endpoint && `${spec.endpoint}:${API_PORT}`);
}

/** Where clients reach the API. It is an address, or the load balancer's name, so no DNS record is needed. */
export function serverUrl(spec: Spec, roster: Roster): string {
  const master = roster.nodes.find((node) => node.role === "master");
  return `https://${sharedEndpoint(spec) ?? `${master?.address}:${API_PORT}`}`;
}

/** A flag of the user's replaces drover's of the same name. */
function withFlags(component: JsonObject, defaults: Record<string, string>): JsonObject {
  const own = flagsOf(component);
  const kept = Object.entries(defaults).filter(([name]) => !own.some((flag) => flag.name === name));
  return { ...component, extraArgs: [...kept.map(([name, value]) => ({ name, value })), ...own] };
}

export function clusterConfiguration(spec: Spec, version: string): JsonObject {
  const { flags, volumes } = apiServerDefaults(spec, version);
  const controlPlaneEndpoint = sharedEndpoint(spec);
  const config = deepMerge(
    [
      {
        apiVersion: API,
        kind: "ClusterConfiguration",
        clusterName: spec.name,
        kubernetesVersion: `v${version}`,
        ...(controlPlaneEndpoint && { controlPlaneEndpoint }),
        ...(spec.imageRepository && { imageRepository: spec.imageRepository }),
        networking: {
          podSubnet: spec.podSubnet,
          serviceSubnet: spec.serviceSubnet,
          ...(spec.clusterDomain && { dnsDomain: spec.clusterDomain }),
        },
        apiServer: {
          certSANs: [
            "127.0.0.1",
            ...(spec.endpointName ? [spec.endpointName] : []),
            ...spec.certSANs.toSorted(),
          ],
          extraVolumes: volumes,
        },
      },
      inKeyOrder(spec.kubeadm),
    ],
    { lists: "join" },
  );
  const etcd = section(config, "etcd");
  // kubeadm has these serve their metrics on loopback only.
  const controllerFlags = { profiling: "false", ...(spec.metrics && { "bind-address": "0.0.0.0" }) };
  const etcdFlags = {
    ...(spec.metrics && { "listen-metrics-urls": `http://0.0.0.0:${METRICS_PORTS.etcd}` }),
  };
  return {
    ...config,
    apiServer: withFlags(section(config, "apiServer"), flags),
    controllerManager: withFlags(section(config, "controllerManager"), controllerFlags),
    scheduler: withFlags(section(config, "scheduler"), controllerFlags),
    etcd: { ...etcd, local: withFlags(section(etcd, "local"), etcdFlags) },
  };
}

function nodeSettings(record: NodeRecord): JsonObject {
  return {
    nodeRegistration: {
      name: record.name,
      criSocket: CRI_SOCKET,
      taints: record.taints.map((taint) => ({ ...taint })),
    },
    patches: { directory: PATCHES },
  };
}

/** The documents are written as JSON, which is valid YAML, so that a join need not load a YAML library. */
function documents(...items: JsonObject[]): string {
  return items.map((item) => `${JSON.stringify(item, null, 2)}\n`).join("---\n");
}

/** What every kubeadm command on a master is given. Without a pinned version kubeadm asks the internet. */
export function kubeadmConfig(spec: Spec, record: NodeRecord, version: string): string {
  return documents(
    {
      apiVersion: API,
      kind: "InitConfiguration",
      localAPIEndpoint: { advertiseAddress: record.address },
      bootstrapTokens: [{ ttl: "1m", description: UNUSED_TOKEN }],
      ...nodeSettings(record),
    },
    clusterConfiguration(spec, version),
    {
      apiVersion: "kubeproxy.config.k8s.io/v1alpha1",
      kind: "KubeProxyConfiguration",
      ...inKeyOrder(spec.kubeProxy),
    },
  );
}

export function masterFiles(spec: Spec, record: NodeRecord, version: string): NodeFile[] {
  const content = kubeadmConfig(spec, record, version);
  return [{ path: KUBEADM_CONFIG, content }, ...apiServerDefaults(spec, version).files];
}

/** Discovery is by file, so that the API server need not show anything to anonymous callers. */
export function joinConfiguration(record: NodeRecord): string {
  return documents({
    apiVersion: API,
    kind: "JoinConfiguration",
    discovery: { file: { kubeConfigPath: "/run/drover-join/discovery.conf" } },
    ...(record.role === "master" && {
      controlPlane: { localAPIEndpoint: { advertiseAddress: record.address } },
    }),
    ...nodeSettings(record),
  });
}

export function bootstrapKubeconfig(server: string, caPem: string, token: string): string {
  return documents({
    apiVersion: "v1",
    kind: "Config",
    clusters: [{ name: "cluster", cluster: { server, "certificate-authority-data": btoa(caPem) } }],
    users: [{ name: "bootstrap", user: { token } }],
    contexts: [{ name: "bootstrap", context: { cluster: "cluster", user: "bootstrap" } }],
    "current-context": "bootstrap",
  });
}
