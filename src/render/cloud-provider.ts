import semver from "semver";
import { stringify } from "yaml";
import { digestOf } from "../model/digest.js";
import { subnetsOf } from "../model/networks.js";
import type { KubeObject } from "../model/objects.js";
import type { CloudProvider, Spec } from "../model/spec.js";
import { CONFIG_FOLDER, csiObjects, ON_MASTERS } from "./cloud-provider-csi.js";
import { accountWith, binding, type Rights, secret } from "./objects.js";

const metadata = { name: "vsphere-cloud-controller-manager", namespace: "kube-system" };

const RIGHTS: Rights = {
  "": {
    nodes: "get list watch update patch delete",
    "nodes/status services/status": "patch",
    services: "list watch update patch",
    "serviceaccounts endpoints": "get list watch create update",
    persistentvolumes: "get list watch update",
    events: "create update patch",
    secrets: "get list watch",
  },
  "coordination.k8s.io": { leases: "get list watch create update" },
};

/** The CPI and the CSI driver. Only objects of the kind Secret hold the login. */
export function cloudProviderObjects(spec: Spec, kubernetesVersion: string): KubeObject[] {
  const cloud = spec.cloudProvider;
  if (!cloud) return [];
  return [...cpiObjects(spec, cloud, kubernetesVersion), ...(cloud.csi ? csiObjects(spec, cloud) : [])];
}

function cpiConfig(spec: Spec, cloud: CloudProvider): string {
  const { environment, endpoint } = spec;
  const { server, port, insecure, caCertificate } = cloud;
  const subnet = subnetsOf(spec).join();
  return stringify({
    global: {
      port,
      insecureFlag: insecure,
      ...(caCertificate && { caFile: `${CONFIG_FOLDER}/ca.crt` }),
      secretName: metadata.name,
      secretNamespace: metadata.namespace,
    },
    vcenter: { [server]: { server, datacenters: [environment.datacenter] } },
    // The subnet is named, or the CPI may give a Node the address of a pod bridge or the floating endpoint.
    nodes: {
      internalNetworkSubnetCidr: subnet,
      externalNetworkSubnetCidr: subnet,
      ...(endpoint && {
        excludeInternalNetworkSubnetCidr: `${endpoint}/32`,
        excludeExternalNetworkSubnetCidr: `${endpoint}/32`,
      }),
    },
  });
}

function cpiObjects(spec: Spec, cloud: CloudProvider, kubernetesVersion: string): KubeObject[] {
  const { server, user, password, caCertificate, images } = cloud;
  const data = { "vsphere.conf": cpiConfig(spec, cloud), ...(caCertificate && { "ca.crt": caCertificate }) };
  // The CPI's releases follow Kubernetes' minor versions.
  const release = `v1.${semver.minor(kubernetesVersion)}.0`;
  const labels = { "k8s-app": metadata.name };
  const manager = {
    name: "manager",
    image: images.cpi ?? `registry.k8s.io/cloud-pv-vsphere/cloud-provider-vsphere:${release}`,
    args: ["--cloud-provider=vsphere", `--cloud-config=${CONFIG_FOLDER}/vsphere.conf`, "--profiling=false"],
    resources: { requests: { cpu: "100m" } },
    volumeMounts: [{ name: "config", mountPath: CONFIG_FOLDER, readOnly: true }],
  };
  const template = {
    // The CPI reads its configuration only when it starts, so this annotation restarts it when that changes.
    metadata: { labels, annotations: { "drover/config": digestOf(data) } },
    spec: {
      serviceAccountName: metadata.name,
      priorityClassName: "system-node-critical",
      hostNetwork: true,
      nodeSelector: ON_MASTERS,
      tolerations: [{ operator: "Exists" }],
      securityContext: { runAsUser: 1001 },
      containers: [manager],
      volumes: [{ name: "config", configMap: { name: metadata.name } }],
    },
  };
  return [
    ...accountWith(metadata, RIGHTS),
    binding(metadata, "Role", "extension-apiserver-authentication-reader"),
    secret(metadata, { [`${server}.username`]: user, [`${server}.password`]: password }),
    { apiVersion: "v1", kind: "ConfigMap", metadata, data },
    {
      apiVersion: "apps/v1",
      kind: "DaemonSet",
      metadata,
      spec: { selector: { matchLabels: labels }, template },
    },
  ];
}
