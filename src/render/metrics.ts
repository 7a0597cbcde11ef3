/** metrics-server, and the certificates by which it and the kubelets are verified. */
import { groupOf, overrideOf } from "../model/lookup.js";
import type { KubeObject } from "../model/objects.js";
import type { NodeRecord } from "../model/roster.js";
import type { Spec } from "../model/spec.js";
import { ON_MASTERS } from "./cloud-provider-csi.js";
import { accountWith, binding } from "./objects.js";

export const METRICS_SERVER_VERSION = "v0.8.1";
export const METRICS_SERVER_IMAGE = `registry.k8s.io/metrics-server/metrics-server:${METRICS_SERVER_VERSION}`;

const metadata = { name: "metrics-server", namespace: "kube-system" };
const FOLDER = "/etc/kubernetes/metrics-server";
const USER = 65_534;
const PORT = 10_250;

export interface ServingCertificate {
  /** Where its `.crt` and `.key` lie. */
  stem: string;
  subject: string;
  /** In openssl's form, such as `DNS:name`. */
  names: string[];
  /** The uid that reads its key. */
  owner: number;
  /** The kubelet asks the API for its certificate, and looks for the present one in a file of its own. */
  isRequested?: boolean;
}

/** Those that drover signs for a node. With `serverTLSBootstrap` a kubelet has none until someone approves its request. */
export function servingCertificates(spec: Spec, node: NodeRecord): ServingCertificate[] {
  const isRequested = groupOf(spec, node).kubelet.serverTLSBootstrap === true;
  const { internalAddresses = [], externalAddresses = [], hostnames = [] } = overrideOf(spec, node);
  const kubelet = {
    stem: "/var/lib/kubelet/pki/kubelet",
    subject: `/O=system:nodes/CN=${`system:node:${node.name}`.slice(0, 64)}`,
    names: [
      ...[node.name, node.fqdn, ...hostnames].map((name) => `DNS:${name}`),
      ...[node.address, ...internalAddresses, ...externalAddresses].map((address) => `IP:${address}`),
    ],
    owner: 0,
    isRequested,
  };
  const names = [`DNS:${metadata.name}.${metadata.namespace}.svc`];
  const server = { stem: `${FOLDER}/tls`, subject: `/CN=${metadata.name}`, names, owner: USER };
  return [
    ...(spec.metrics || isRequested ? [kubelet] : []),
    ...(spec.metrics && node.role === "master" ? [server] : []),
  ];
}

/** It runs on a master, so that no worker has the key by which the API server knows it. */
function deployment({ groups }: Spec, labels: Record<string, string>): KubeObject {
  const taints = groups.flatMap(({ role, taints }) =>
    role === "master" ? taints.map(({ key }) => key) : [],
  );
  const probe = (path: string): object => ({
    httpGet: { path, port: PORT, scheme: "HTTPS" },
    periodSeconds: 5,
    timeoutSeconds: 5,
  });
  const container = {
    name: metadata.name,
    image: METRICS_SERVER_IMAGE,
    args: [
      `--secure-port=${PORT}`,
      `--tls-cert-file=${FOLDER}/tls.crt`,
      `--tls-private-key-file=${FOLDER}/tls.key`,
      "--kubelet-preferred-address-types=InternalIP",
      "--kubelet-use-node-status-port",
      "--metric-resolution=15s",
    ],
    resources: { requests: { cpu: "50m", memory: "100Mi" } },
    readinessProbe: probe("/readyz"),
    securityContext: {
      runAsNonRoot: true,
      runAsUser: USER,
      readOnlyRootFilesystem: true,
      allowPrivilegeEscalation: false,
      capabilities: { drop: ["ALL"] },
    },
    volumeMounts: [{ name: "tls", mountPath: FOLDER, readOnly: true }],
  };
  const spec = {
    serviceAccountName: metadata.name,
    priorityClassName: "system-cluster-critical",
    nodeSelector: ON_MASTERS,
    tolerations: [...new Set([...Object.keys(ON_MASTERS), ...taints])].map((key) => ({
      key,
      operator: "Exists",
    })),
    containers: [container],
    volumes: [{ name: "tls", hostPath: { path: FOLDER, type: "Directory" } }],
  };
  return {
    apiVersion: "apps/v1",
    kind: "Deployment",
    metadata,
    spec: { selector: { matchLabels: labels }, template: { metadata: { labels }, spec } },
  };
}

/** `caBundle` is the cluster's CA in base64, or an Output of it. */
export function metricsObjects(spec: Spec, caBundle?: unknown): KubeObject[] {
  if (!spec.metrics) return [];
  const labels = { "k8s-app": metadata.name };
  const [group, version] = ["metrics.k8s.io", "v1beta1"];
  const rbac = "rbac.authorization.k8s.io";
  return [
    ...accountWith(metadata, {
      "": { "nodes/metrics": "get", "nodes pods": "get list watch" },
      "authentication.k8s.io": { tokenreviews: "create" },
      "authorization.k8s.io": { subjectaccessreviews: "create" },
    }),
    binding(metadata, "Role", "extension-apiserver-authentication-reader"),
    {
      apiVersion: `${rbac}/v1`,
      kind: "ClusterRole",
      metadata: { name: "metrics-reader", labels: { [`${rbac}/aggregate-to-view`]: "true" } },
      rules: [{ apiGroups: [group], resources: ["pods", "nodes"], verbs: ["get", "list", "watch"] }],
    },
    {
      apiVersion: "v1",
      kind: "Service",
      metadata,
      spec: { selector: labels, ports: [{ port: 443, targetPort: PORT }] },
    },
    deployment(spec, labels),
    {
      apiVersion: "apiregistration.k8s.io/v1",
      kind: "APIService",
      metadata: { name: `${version}.${group}` },
      spec: { group, version, service: metadata, caBundle, groupPriorityMinimum: 100, versionPriority: 100 },
    },
  ];
}
