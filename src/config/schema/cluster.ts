import { z } from "zod";
import { DEFAULT_KUBERNETES_VERSION, NEWEST_MINOR } from "../../model/releases.js";
import { DEFAULT_CLUSTER_DOMAIN, DEFAULT_PARALLELISM } from "../../model/spec.js";
import { addonSchema, cloudProviderSchema } from "./addons.js";
import {
  containerdVersion,
  cpuShare,
  duration,
  flag,
  integer,
  kubernetesVersion,
  memory,
} from "./amounts.js";
import { backupsSchema } from "./backups.js";
import { key, words } from "./kit.js";
import {
  annotations,
  anyText,
  certificate,
  choice,
  clusterName,
  groupName,
  hostName,
  imageName,
  labels,
  matching,
  nodeName,
  request,
  text,
} from "./names.js";
import {
  address,
  addressRange,
  anyAddress,
  certificateName,
  host,
  hostAndPort,
  issuerUrl,
  subnet,
} from "./network.js";
import { count, groupSchema, MAX_NODES, nodeSchema } from "./node.js";
import { cloudConfig, kubeadmFields, kubeletFields, kubeProxyFields } from "./passthrough.js";

const providerID = matching("text", "an id such as vsphere://4230a1b2", /^[\x21-\x7e]+$/);

const preflightCheck = matching(
  "name",
  "the name of one check, such as SystemVerification or Port-10250. `all` is not taken",
  /^(?!all$)[a-z][\w.-]*$/i,
);

const override = z.object({
  labels: key(labels.optional(), "Added to the group's."),
  annotations: key(annotations.optional(), "Added to the group's."),
  internalAddresses: key(
    words(anyAddress).optional(),
    "The Node's InternalIP addresses. A node restarts when it gets its first address or host name " +
      "override, and when it loses its last.",
  ),
  externalAddresses: key(words(anyAddress).optional(), "The Node's ExternalIP addresses."),
  hostnames: key(words(hostName).optional(), "Further host names of the Node."),
  allocatable: key(
    z
      .object({
        cpu: key(cpuShare.optional(), "CPUs for pods, such as `3500m`."),
        memory: key(memory.optional(), "Memory for pods."),
      })
      .optional(),
    "What the node offers to pods.",
  ),
  podCIDR: key(subnet.optional(), "A worker's pod range, inside `podSubnet`."),
  providerID: key(providerID.optional(), "The Node's provider id."),
});

const oidc = z.object({
  issuerUrl: key(issuerUrl, "The identity provider."),
  clientId: key(text, "The audience of its tokens."),
  usernameClaim: key(text.optional(), "The claim that holds the user's name."),
  usernamePrefix: key(text.optional(), "Put before each user's name. `-` asks for none."),
  groupsClaim: key(text.optional(), "The claim that holds the user's groups."),
  groupsPrefix: key(text.optional(), "Put before each group's name."),
  caCertificate: key(certificate.optional(), "The CA of the provider's certificate."),
});

const flannel = z.object({
  image: key(imageName.optional(), "In place of flannel's image."),
  cniImage: key(imageName.optional(), "In place of the image of flannel's CNI plugin."),
});

const loadBalancer = z.object({
  addresses: key(words(addressRange), "Free addresses of one node subnet, which no node gets."),
});

const drain = z.object({
  timeout: key(duration.prefault("10m"), "How long a node's pods may take to leave."),
  force: key(flag.prefault(false), "After the timeout, delete pods that a disruption budget still holds."),
});

const timeouts = z.object({
  boot: key(duration.prefault("10m"), "For a VM to answer on SSH."),
  join: key(duration.prefault("15m"), "For a node to join or upgrade."),
  ready: key(duration.prefault("10m"), "For a node to be Ready."),
});

const commands = (when: string): z.ZodPrefault<z.ZodArray<typeof anyText>> =>
  key(z.array(anyText).prefault([]), `Shell commands to run ${when}.`);

const hooks = z.object({
  beforeUp: commands("before an up. One that fails stops the run"),
  afterUp: commands("after an up"),
  beforeDestroy: commands("before a destroy. One that fails stops the run"),
  afterDestroy: commands("after a destroy"),
  nodeAdded: commands("for each node that is added"),
  nodeRemoved: commands("for each node that is removed"),
});

/** A key that is added here reaches the Spec under the same name, and needs an entry in plan/keys/cluster.ts. */
export const clusterSchema = z.object({
  name: key(
    clusterName,
    "The cluster's name. It is the `{cluster}` in its nodes' names, with hyphens for dots.",
  ),
  kubernetesVersion: key(
    kubernetesVersion.optional(),
    `1.31 to ${NEWEST_MINOR}, raised one minor version at a time. Left out, a new cluster gets ${DEFAULT_KUBERNETES_VERSION} ` +
      "and a living one keeps what it has.",
  ),
  containerdVersion: key(
    containerdVersion.optional(),
    "2.0 or later. Left out, it is one that suits `kubernetesVersion`, and is upgraded with that.",
  ),
  ignorePreflightErrors: key(
    words(preflightCheck).optional(),
    "Names of checks that must not stop a join or an upgrade: kubeadm's, such as `SystemVerification`, and drover's.",
  ),
  masters: key(integer(1, MAX_NODES).prefault(1), "How many masters. More than one needs an endpoint."),
  nodes: key(count.optional(), "The masters plus the group `worker`. A cluster has at least 3 nodes."),
  groups: key(z.record(groupName, groupSchema).optional(), "Worker groups by name, in place of `nodes`."),
  master: key(nodeSchema.optional(), "Node keys for this cluster's masters."),
  worker: key(nodeSchema.optional(), "Node keys for all of this cluster's worker groups."),
  endpoint: key(address.optional(), "A free address of the masters' subnet, which floats between them."),
  externalEndpoint: key(
    hostAndPort.optional(),
    "A load balancer in place of `endpoint`. The port is 6443 by default.",
  ),
  endpointName: key(
    hostName.optional(),
    "A DNS name for the endpoint, for the certificate and `dnsRecords`.",
  ),
  routerId: key(
    integer(1, 255).optional(),
    "The endpoint's VRRP router id. By default derived from its address.",
  ),
  certSANs: key(words(certificateName).prefault([]), "Further names in the API server's certificate."),
  podSubnet: key(subnet.prefault("10.244.0.0/16"), "The pods' range. Each node takes a /24 of it."),
  serviceSubnet: key(subnet.prefault("10.96.0.0/12"), "The Services' range."),
  clusterDomain: key(
    hostName.optional(),
    `The DNS domain of Services. By default \`${DEFAULT_CLUSTER_DOMAIN}\`.`,
  ),
  podNetwork: key(
    choice("flannel", "none").prefault("flannel"),
    "With `none` the pod network is an add-on, or yours to install.",
  ),
  flannel: key(flannel.prefault({}), "Images of the default pod network."),
  networkPolicy: key(
    flag.optional(),
    "By default NetworkPolicies are enforced. `false` has them ignored. With `podNetwork: none` that is up to your pod network.",
  ),
  bootstrap: key(
    choice("kubeadm", "none").prefault("kubeadm"),
    "`none` makes trusted VMs and no Kubernetes.",
  ),
  imageRepository: key(
    imageName.optional(),
    "Where the control plane's images, and every node's sandbox image, come from.",
  ),
  kubeadm: key(
    kubeadmFields.prefault({}),
    "Fields of kubeadm's ClusterConfiguration (v1beta4), merged over drover's.",
  ),
  kubelet: key(kubeletFields.optional(), "KubeletConfiguration fields for every node."),
  kubeProxy: key(kubeProxyFields.prefault({}), "KubeProxyConfiguration fields."),
  cloudInit: key(
    cloudConfig.optional(),
    "Extra cloud-config for every node. Whoever can view a VM can read it.",
  ),
  oidc: key(oidc.optional(), "Logins through an OpenID Connect provider."),
  addons: key(z.array(addonSchema).prefault([]), "Helm charts and manifests, applied in this order."),
  cloudProvider: key(
    cloudProviderSchema.optional(),
    "The vSphere CPI and CSI driver. Adding or removing it restarts every node.",
  ),
  loadBalancer: key(
    loadBalancer.optional(),
    "MetalLB on layer 2, which gives LoadBalancer Services their addresses.",
  ),
  metrics: key(
    flag.optional(),
    "metrics-server, for `kubectl top` and autoscalers, and kubelet certificates that it can verify. " +
      "The masters restart, to let the control plane and etcd be scraped.",
  ),
  backups: key(backupsSchema.optional(), "Has the masters write encrypted backups on a schedule."),
  placement: key(
    choice("weighted", "roundRobin").prefault("weighted"),
    "How new workers are dealt to pools. Nothing moves.",
  ),
  antiAffinity: key(
    flag.prefault(true),
    "A DRS rule keeps masters that share a compute cluster on different hosts.",
  ),
  protect: key(flag.prefault(false), "Makes a destroy refuse."),
  maxUnavailable: key(integer(1, MAX_NODES).prefault(1), "How many workers may be drained at once."),
  maxSurge: key(
    integer(0, MAX_NODES).optional(),
    "How many spare workers join a group before a `roll` or `replace` drains one of it. They go in a second run. By default none.",
  ),
  parallelism: key(
    integer(1, MAX_NODES).prefault(DEFAULT_PARALLELISM),
    "How many VMs are cloned, and how many workers join, at once. Pulumi's `--parallel` limits them too.",
  ),
  drain: key(drain.prefault({}), "How nodes are drained."),
  timeouts: key(timeouts.prefault({}), "How long drover waits."),
  hooks: key(
    hooks.prefault({}),
    "Your own commands. drover's CLI and library run them; plain Pulumi does not.",
  ),
  overrides: key(z.record(nodeName, override).prefault({}), "Settings of single nodes, by name."),
  remove: key(
    words(host).prefault([]),
    "Names, FQDNs or exact addresses of nodes that go, and stay out while listed. An unchanged count is made up.",
  ),
  release: key(
    words(host).prefault([]),
    "Abandoned nodes whose VM is gone. Their names and addresses are free again.",
  ),
  replace: key(
    z.record(nodeName, request).prefault({}),
    "By node: clone it anew, with the same name and address.",
  ),
  roll: key(
    z.record(groupName, request).prefault({}),
    "By group, or `master`: replace the nodes that are behind.",
  ),
  reboot: key(z.record(nodeName, request).optional(), "By group, `master` or node: drain and reboot."),
  patch: key(
    z.record(nodeName, request).optional(),
    "By group, `master` or node: install the system's updates, and drain and reboot where they need that.",
  ),
  rebalance: key(
    request.optional(),
    "Move workers until the pools match their weights, and all nodes out of pools of weight 0.",
  ),
  renew: key(
    request.optional(),
    "Renew certificates and trusted CAs on every node. Only masters are drained for it.",
  ),
});

export type ClusterKeys = z.output<typeof clusterSchema>;
