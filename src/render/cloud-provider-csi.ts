import { digestOf } from "../model/digest.js";
import { hostLabelOf } from "../model/lookup.js";
import type { KubeObject } from "../model/objects.js";
import { type CloudProvider, MASTER_GROUP, type Spec } from "../model/spec.js";
import { controllerPod, FEATURE_STATES, nodePod } from "./cloud-provider-pods.js";
import { lines } from "./files.js";
import { accountWith, type Rights, roleWith, secret } from "./objects.js";

export const CSI_DRIVER = "csi.vsphere.vmware.com";
export const CONFIG_FOLDER = "/etc/cloud";
export const ON_MASTERS = { "node-role.kubernetes.io/control-plane": "" };

const namespace = "vmware-system-csi";
const controller = { name: "vsphere-csi-controller", namespace };
const node = { name: "vsphere-csi-node", namespace };
const config = { name: "vsphere-config-secret", namespace };

const READ = "get list watch";
const CONTROLLER_RIGHTS: Rights = {
  "": {
    "nodes pods": READ,
    configmaps: `${READ} create`,
    persistentvolumeclaims: `${READ} update`,
    "persistentvolumeclaims/status": "patch",
    persistentvolumes: `${READ} create update patch delete`,
    events: `${READ} create update patch`,
  },
  "coordination.k8s.io": { leases: `${READ} create update delete` },
  "storage.k8s.io": {
    "storageclasses csinodes": READ,
    volumeattachments: `${READ} patch`,
    "volumeattachments/status": "patch",
  },
  "apiextensions.k8s.io": { customresourcedefinitions: "get create update" },
  "cns.vmware.com": {
    "cnsvolumeoperationrequests cnsvolumeinfoes cnsvspherevolumemigrations": `${READ} create update delete`,
    triggercsifullsyncs: `${READ} create update`,
    csinodetopologies: `${READ} update`,
  },
  "snapshot.storage.k8s.io": {
    "volumesnapshots volumesnapshotclasses": READ,
    volumesnapshotcontents: `${READ} create update patch delete`,
    "volumesnapshotcontents/status": "update patch",
  },
};
const NODE_RIGHTS: Rights = {
  "": { nodes: "get" },
  "cns.vmware.com": { csinodetopologies: "get watch create patch" },
};

/**
 * The id by which vCenter tells clusters' volumes apart. It is made of two names that can't change, and may have 64
 * characters.
 */
function clusterId({ name, environment }: Spec): string {
  const id = `${hostLabelOf(name)}.${environment.domain}`;
  return id.length <= 64 ? id : `${id.slice(0, 51)}-${digestOf(id)}`;
}

/** In the syntax of git's configuration. */
function csiConfig(spec: Spec, cloud: CloudProvider): string {
  const quoted = (value: string | number | boolean): string => `"${String(value).replace(/["\\]/g, "\\$&")}"`;
  return lines(
    "[Global]",
    `cluster-id = ${quoted(clusterId(spec))}`,
    // The syncer reads the CA from this section alone, and the controller from either.
    cloud.caCertificate && `ca-file = ${quoted(`${CONFIG_FOLDER}/ca.crt`)}`,
    `[VirtualCenter ${quoted(cloud.server)}]`,
    `port = ${quoted(cloud.port)}`,
    `user = ${quoted(cloud.user)}`,
    `password = ${quoted(cloud.password)}`,
    `datacenters = ${quoted(spec.environment.datacenter)}`,
    `insecure-flag = ${quoted(cloud.insecure)}`,
    cloud.caCertificate && `ca-file = ${quoted(`${CONFIG_FOLDER}/ca.crt`)}`,
  );
}

function workload(kind: string, metadata: typeof node, pod: object, settings: object = {}): KubeObject {
  const labels = { app: metadata.name };
  const template = { metadata: { labels }, spec: { serviceAccountName: metadata.name, ...pod } };
  return {
    apiVersion: "apps/v1",
    kind,
    metadata,
    spec: { ...settings, selector: { matchLabels: labels }, template },
  };
}

function controllerDeployment(spec: Spec, cloud: CloudProvider): KubeObject {
  const masters = spec.groups.find(({ name }) => name === MASTER_GROUP)?.count ?? 1;
  const apart = {
    labelSelector: { matchLabels: { app: controller.name } },
    topologyKey: "kubernetes.io/hostname",
  };
  const taints = spec.groups.find(({ name }) => name === MASTER_GROUP)?.taints ?? [];
  const keys = new Set([...Object.keys(ON_MASTERS), ...taints.map(({ key }) => key)]);
  const pod = {
    ...controllerPod(cloud, { secretName: config.name, folder: CONFIG_FOLDER }),
    nodeSelector: ON_MASTERS,
    tolerations: [...keys].map((key) => ({ key, operator: "Exists" })),
    affinity: { podAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [apart] } },
  };
  return workload("Deployment", controller, pod, {
    replicas: Math.min(masters, 3),
    // Anti-affinity allows one controller on each master, so the old pod must go before its successor can start.
    strategy: { rollingUpdate: { maxSurge: 0, maxUnavailable: 1 } },
  });
}

export function csiObjects(spec: Spec, cloud: CloudProvider): KubeObject[] {
  const { caCertificate, storagePolicy } = cloud;
  const privileged = { "pod-security.kubernetes.io/enforce": "privileged" };
  const isDefault = { "storageclass.kubernetes.io/is-default-class": "true" };
  return [
    { apiVersion: "v1", kind: "Namespace", metadata: { name: namespace, labels: privileged } },
    {
      apiVersion: "storage.k8s.io/v1",
      kind: "CSIDriver",
      metadata: { name: CSI_DRIVER },
      spec: { attachRequired: true, podInfoOnMount: false },
    },
    {
      apiVersion: "storage.k8s.io/v1",
      kind: "StorageClass",
      metadata: { name: "vsphere", annotations: isDefault },
      provisioner: CSI_DRIVER,
      allowVolumeExpansion: true,
      ...(storagePolicy && { parameters: { storagepolicyname: storagePolicy } }),
    },
    ...accountWith(controller, CONTROLLER_RIGHTS),
    ...accountWith(node, NODE_RIGHTS),
    ...roleWith(node, { "": { configmaps: READ } }),
    secret(config, {
      "csi-vsphere.conf": csiConfig(spec, cloud),
      ...(caCertificate && { "ca.crt": caCertificate }),
    }),
    {
      apiVersion: "v1",
      kind: "ConfigMap",
      metadata: { name: FEATURE_STATES, namespace },
      data: { "trigger-csi-fullsync": "false" },
    },
    controllerDeployment(spec, cloud),
    workload("DaemonSet", node, nodePod(cloud, CSI_DRIVER)),
  ];
}
