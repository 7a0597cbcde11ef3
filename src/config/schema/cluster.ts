import { z } from "zod";
import { DEFAULT_PARALLELISM } from "../../model/spec.js";
import { DEFAULT_KUBERNETES_VERSION } from "../../plan/versions.js";
import { addonSchema, cloudProviderSchema } from "./addons.js";
import { cpuShare, duration, flag, integer, kubernetesVersion, memory } from "./amounts.js";
import { key, section, words } from "./kit.js";
import {
  annotations,
  anyText,
  certificate,
  choice,
  groupName,
  hostLabel,
  hostName,
  imageName,
  labels,
  matching,
  nodeName,
  request,
  text,
} from "./names.js";
import { address, anyAddress, certificateName, host, hostAndPort, issuerUrl, subnet } from "./network.js";
import { count, groupSchema, MAX_NODES, nodeSchema } from "./node.js";
import { cloudConfig, kubeadmFields, kubeletFields, kubeProxyFields } from "./passthrough.js";

const providerID = matching("text", "an id such as vsphere://4230a1b2", /^[\x21-\x7e]+$/);

const override = z.object({
  labels: key(labels.optional(), "live", "Added to the group's."),
  annotations: key(annotations.optional(), "live", "Added to the group's."),
  internalAddresses: key(
    words(anyAddress).optional(),
    "live",
    "The Node's InternalIP addresses. A node restarts when it gets its first address or host name " +
      "override, and when it loses its last.",
  ),
  externalAddresses: key(words(anyAddress).optional(), "live", "The Node's ExternalIP addresses."),
  hostnames: key(words(hostName).optional(), "live", "Further host names of the Node."),
  allocatable: section(
    z
      .object({
        cpu: key(cpuShare.optional(), "restart", "CPUs for pods, such as `3500m`."),
        memory: key(memory.optional(), "restart", "Memory for pods."),
      })
      .optional(),
    "What the node offers to pods.",
  ),
  podCIDR: key(subnet.optional(), "on roll", "A worker's pod range, inside `podSubnet`."),
  providerID: key(providerID.optional(), "on roll", "The Node's provider id."),
});

const oidc = z.object({
  issuerUrl: key(issuerUrl, "restart", "The identity provider."),
  clientId: key(text, "restart", "The audience of its tokens."),
  usernameClaim: key(text.optional(), "restart", "The claim that holds the user's name."),
  usernamePrefix: key(text.optional(), "restart", "Put before each user's name."),
  groupsClaim: key(text.optional(), "restart", "The claim that holds the user's groups."),
  groupsPrefix: key(text.optional(), "restart", "Put before each group's name."),
  caCertificate: key(certificate.optional(), "restart", "The CA of the provider's certificate."),
});

const flannel = z.object({
  image: key(imageName.optional(), "live", "In place of flannel's image."),
  cniImage: key(imageName.optional(), "live", "In place of the image of flannel's CNI plugin."),
});

const drain = z.object({
  timeout: key(duration.prefault("10m"), "live", "How long a node's pods may take to leave."),
  force: key(
    flag.prefault(false),
    "live",
    "After the timeout, delete pods that a disruption budget still holds.",
  ),
});

const timeouts = z.object({
  boot: key(duration.prefault("10m"), "live", "For a VM to answer on SSH."),
  join: key(duration.prefault("15m"), "live", "For a node to join or upgrade."),
  ready: key(duration.prefault("10m"), "live", "For a node to be Ready."),
});

const commands = (when: string): z.ZodPrefault<z.ZodArray<typeof anyText>> =>
  key(z.array(anyText).prefault([]), "live", `Shell commands to run ${when}.`);

const hooks = z.object({
  beforeUp: commands("before an up. One that fails stops the run"),
  afterUp: commands("after an up"),
  beforeDestroy: commands("before a destroy. One that fails stops the run"),
  afterDestroy: commands("after a destroy"),
  nodeAdded: commands("for each node that is added"),
  nodeRemoved: commands("for each node that is removed"),
});

/** A key that is added here reaches the Spec under the same name, and the reference by `scripts/reference.mjs`. */
export const clusterSchema = z.object({
  name: key(hostLabel, "fixed", "The cluster's name, and the `{cluster}` in its nodes' names."),
  kubernetesVersion: key(
    kubernetesVersion.optional(),
    "restart",
    `1.31 or later, raised one minor version at a time. Left out, a new cluster gets ${DEFAULT_KUBERNETES_VERSION} ` +
      "and a living one keeps what it has.",
  ),
  masters: key(
    integer(1, MAX_NODES).prefault(1),
    "live",
    "How many masters. More than one needs an endpoint.",
  ),
  nodes: key(
    count.optional(),
    "live",
    "The masters plus the group `worker`. A cluster has at least 3 nodes.",
  ),
  groups: section(z.record(groupName, groupSchema).optional(), "Worker groups by name, in place of `nodes`."),
  master: section(nodeSchema.optional(), "Node keys for this cluster's masters."),
  worker: section(nodeSchema.optional(), "Node keys for all of this cluster's worker groups."),
  endpoint: key(
    address.optional(),
    "fixed",
    "A free address of the node subnet, which floats between the masters.",
  ),
  externalEndpoint: key(
    hostAndPort.optional(),
    "fixed",
    "A load balancer in place of `endpoint`. The port is 6443 by default.",
  ),
  endpointName: key(
    hostName.optional(),
    "restart",
    "A DNS name for the endpoint, for the certificate and `dnsRecords`.",
  ),
  routerId: key(
    integer(1, 255).optional(),
    "live",
    "The endpoint's VRRP router id. By default derived from its address.",
  ),
  certSANs: key(
    words(certificateName).prefault([]),
    "restart",
    "Further names in the API server's certificate.",
  ),
  podSubnet: key(subnet.prefault("10.244.0.0/16"), "fixed", "The pods' range. Each node takes a /24 of it."),
  serviceSubnet: key(subnet.prefault("10.96.0.0/12"), "fixed", "The Services' range."),
  podNetwork: key(
    choice("flannel", "none").prefault("flannel"),
    "live",
    "With `none` the pod network is an add-on, or yours to install.",
  ),
  flannel: section(flannel.prefault({}), "Images of the default pod network."),
  bootstrap: key(
    choice("kubeadm", "none").prefault("kubeadm"),
    "fixed",
    "`none` makes trusted VMs and no Kubernetes.",
  ),
  imageRepository: key(imageName.optional(), "restart", "Where the control plane's images come from."),
  kubeadm: key(
    kubeadmFields.prefault({}),
    "restart",
    "Fields of kubeadm's ClusterConfiguration (v1beta4), merged over drover's.",
  ),
  kubelet: key(kubeletFields.optional(), "restart", "KubeletConfiguration fields for every node."),
  kubeProxy: key(kubeProxyFields.prefault({}), "live", "KubeProxyConfiguration fields."),
  cloudInit: key(
    cloudConfig.optional(),
    "on roll",
    "Extra cloud-config for every node. Whoever can view a VM can read it.",
  ),
  oidc: section(oidc.optional(), "Logins through an OpenID Connect provider."),
  addons: section(z.array(addonSchema).prefault([]), "Helm charts and manifests, applied in this order."),
  cloudProvider: section(
    cloudProviderSchema.optional(),
    "The vSphere CPI and CSI driver. Adding or removing it restarts every node.",
  ),
  placement: key(
    choice("weighted", "roundRobin").prefault("weighted"),
    "live",
    "How new workers are dealt to pools. Nothing moves.",
  ),
  antiAffinity: key(
    flag.prefault(true),
    "live",
    "A DRS rule keeps masters that share a compute cluster on different hosts.",
  ),
  protect: key(flag.prefault(false), "live", "Makes a destroy refuse."),
  maxUnavailable: key(integer(1, MAX_NODES).prefault(1), "live", "How many workers may be drained at once."),
  parallelism: key(
    integer(1, MAX_NODES).prefault(DEFAULT_PARALLELISM),
    "live",
    "How many VMs are cloned, and how many workers join, at once. Pulumi's `--parallel` limits them too.",
  ),
  drain: section(drain.prefault({}), "How nodes are drained."),
  timeouts: section(timeouts.prefault({}), "How long drover waits."),
  hooks: section(
    hooks.prefault({}),
    "Your own commands. drover's CLI and library run them; plain Pulumi does not.",
  ),
  overrides: section(z.record(nodeName, override).prefault({}), "Settings of single nodes, by name."),
  remove: key(
    words(host).prefault([]),
    "live",
    "Names, FQDNs or exact addresses of nodes that go, and stay out while listed. An unchanged count is made up.",
  ),
  release: key(
    words(host).prefault([]),
    "live",
    "Abandoned nodes whose VM is gone. Their names and addresses are free again.",
  ),
  replace: key(
    z.record(nodeName, request).prefault({}),
    "live",
    "By node: clone it anew, with the same name and address.",
  ),
  roll: key(
    z.record(groupName, request).prefault({}),
    "live",
    "By group, or `master`: replace the nodes that are behind.",
  ),
  renew: key(request.optional(), "live", "Renew certificates and trusted CAs on every node."),
});

/** One cluster, as it is written in a stack file. */
export type ClusterConfig = z.input<typeof clusterSchema>;
export type ClusterKeys = z.output<typeof clusterSchema>;
