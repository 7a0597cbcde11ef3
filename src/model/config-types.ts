// Written by scripts/reference.mjs from src/config/schema/.
import type { JsonObject } from "./spec.js";

/** What a group inherits from the cluster and the site, or sets itself. */
export interface NodeConfig {
  /** Pattern for the names of new nodes, from `{cluster}`, `{env}`, `{group}` and `{index}`, which has two digits; `{index:3}` has three, and `{index:1}` no padding. By default `{cluster}-m{index}`, `{cluster}-w{index}` or `{cluster}-{group}{index}`. A living node keeps its name. */
  name?: string;
  /** A new node's address is the subnet's, plus this, plus its index. A living node keeps its address. */
  networkOffset?: number | string;
  /** In place of `networkOffset`: a new node takes the next free one. The gateway, the endpoint and the site's servers are passed over. A living node keeps its address. */
  addresses?: Array<string>;
  /** Names of the pools that take new nodes. By default all. A living node keeps its pool. */
  pools?: Array<string>;
  /** A count below this is refused. */
  min?: number | string;
  /** A count above this is refused. */
  max?: number | string;
  /** Lets `drover watch` size a worker group between `min` and `max`. */
  autoscale?: {
    /** Grow for pending pods, and shrink when a node's pods fit elsewhere. @default true */
    pods?: boolean | string;
    /** How long a node's pods must have fitted elsewhere before it goes. @default "10m" */
    idle?: string;
    /** Pauses between scalings. */
    cooldown?: {
      /** From one scaling of the group until it may grow. @default "1m" */
      up?: string;
      /** From one scaling of the group until it may shrink. @default "10m" */
      down?: string;
    };
    /** The server that the rules ask. */
    prometheus?: string;
    /** Prometheus queries that size the group. */
    rules?: Array<{
      /** A query whose one value, rounded up, is how many nodes the group needs. */
      count?: string;
      /** In place of `count`: a query with a series for each node that should go. */
      drop?: string;
      /** The label of those series that holds the node's name, FQDN or address. @default "node" */
      label?: string;
    }>;
  };
  /** Lets `drover watch` replace workers that stay NotReady, or one such master of three or more. */
  repair?: {
    /** How long a node may be NotReady before it is replaced. @default "10m" */
    after?: string;
    /** With more of the cluster's nodes than this not Ready, none is replaced. By default a third of them, and at least 1. */
    maxUnhealthy?: number | string;
  };
  /** Virtual CPUs. By default 2. */
  cpus?: number | string;
  /** A bare number is MiB. By default 4096. */
  memory?: number | string;
  /** Size of the first disk, which can only grow. A bare number is GiB. By default the template's, and for a new master at least 40. */
  disk?: number | string;
  /** Further disks. They are deleted with the VM. */
  extraDisks?: Array<number | string | {
    /** A bare number is GiB. */
    size: number | string;
    /** It gets ext4 and is mounted here. Left out, it stays blank. */
    mount?: string;
  }>;
  /** Further cards. */
  extraNetworks?: Array<string | {
    /** The port group. */
    name: string;
    /** Its range, for a static address. Left out, the card uses DHCP. */
    subnet?: string;
    /** The card's address is the subnet's, plus this, plus the node's index. */
    networkOffset?: number | string;
    /** The card's MTU, which the switch must allow. */
    mtu?: number | string;
    /** Further ranges behind it. */
    routes?: Array<{
      /** The range that is reached through this card. */
      to: string;
      /** A router on the card's subnet. */
      via: string;
    }>;
  }>;
  /** The MHz that the host sets aside for each VM. */
  cpuReservation?: number | string;
  /** How much of `memory` the host sets aside for each VM. */
  memoryReservation?: number | string;
  /** A vSphere storage policy for the VM and its disks. */
  storagePolicy?: string;
  /** By default `keep`: a node that holds a claim's local volume is neither removed nor replaced. */
  localVolumes?: string;
  /** In place of the pool's and the environment's template. */
  template?: string;
  /** In place of the pool's and the environment's network. */
  network?: string | {
    /** The port group. */
    name: string;
    /** A range of its own. By default the environment's. It can't change under a node. */
    subnet?: string;
    /** By default that subnet's first address. */
    gateway?: string;
  };
  /** Labels of the Node, added to inherited ones. */
  labels?: Record<string, string>;
  /** Annotations of the Node, added to inherited ones. */
  annotations?: Record<string, string>;
  /** Taints of the Node, each `key=value:Effect` or `key:Effect`. */
  taints?: Array<string>;
  /** KubeletConfiguration fields, merged over the cluster's. */
  kubelet?: JsonObject;
  /** Extra cloud-config, merged over the cluster's. Lists are joined. */
  cloudInit?: JsonObject;
}

/** One cluster, as it is written in a stack file. */
export interface ClusterConfig {
  /** The cluster's name. It is the `{cluster}` in its nodes' names, with hyphens for dots. */
  name: string;
  /** 1.31 to 1.37, raised one minor version at a time. Left out, a new cluster gets 1.36.8 and a living one keeps what it has. */
  kubernetesVersion?: string;
  /** 2.0 or later. Left out, it is one that suits `kubernetesVersion`, and is upgraded with that. */
  containerdVersion?: string;
  /** Names of checks that must not stop a join or an upgrade: kubeadm's, such as `SystemVerification`, and drover's. */
  ignorePreflightErrors?: Array<string>;
  /** How many masters. More than one needs an endpoint. @default 1 */
  masters?: number | string;
  /** The masters plus the group `worker`. A cluster has at least 3 nodes. */
  nodes?: number | string;
  /** Worker groups by name, in place of `nodes`. */
  groups?: Record<string, NodeConfig & {
    /** How many nodes the group has. */
    count: number | string;
  }>;
  /** Node keys for this cluster's masters. */
  master?: NodeConfig;
  /** Node keys for all of this cluster's worker groups. */
  worker?: NodeConfig;
  /** A free address of the masters' subnet, which floats between them. */
  endpoint?: string;
  /** A load balancer in place of `endpoint`. The port is 6443 by default. */
  externalEndpoint?: string;
  /** A DNS name for the endpoint, for the certificate and `dnsRecords`. */
  endpointName?: string;
  /** The endpoint's VRRP router id. By default derived from its address. */
  routerId?: number | string;
  /** Further names in the API server's certificate. */
  certSANs?: Array<string>;
  /** The pods' range. Each node takes a /24 of it. @default "10.244.0.0/16" */
  podSubnet?: string;
  /** The Services' range. @default "10.96.0.0/12" */
  serviceSubnet?: string;
  /** The DNS domain of Services. By default `cluster.local`. */
  clusterDomain?: string;
  /** With `none` the pod network is an add-on, or yours to install. @default "flannel" */
  podNetwork?: string;
  /** Images of the default pod network. */
  flannel?: {
    /** In place of flannel's image. */
    image?: string;
    /** In place of the image of flannel's CNI plugin. */
    cniImage?: string;
  };
  /** By default NetworkPolicies are enforced. `false` has them ignored. With `podNetwork: none` that is up to your pod network. */
  networkPolicy?: boolean | string;
  /** `none` makes trusted VMs and no Kubernetes. @default "kubeadm" */
  bootstrap?: string;
  /** Where the control plane's images, and every node's sandbox image, come from. */
  imageRepository?: string;
  /** Fields of kubeadm's ClusterConfiguration (v1beta4), merged over drover's. */
  kubeadm?: JsonObject;
  /** KubeletConfiguration fields for every node. */
  kubelet?: JsonObject;
  /** KubeProxyConfiguration fields. */
  kubeProxy?: JsonObject;
  /** Extra cloud-config for every node. Whoever can view a VM can read it. */
  cloudInit?: JsonObject;
  /** Logins through an OpenID Connect provider. */
  oidc?: {
    /** The identity provider. */
    issuerUrl: string;
    /** The audience of its tokens. */
    clientId: string;
    /** The claim that holds the user's name. */
    usernameClaim?: string;
    /** Put before each user's name. `-` asks for none. */
    usernamePrefix?: string;
    /** The claim that holds the user's groups. */
    groupsClaim?: string;
    /** Put before each group's name. */
    groupsPrefix?: string;
    /** The CA of the provider's certificate. */
    caCertificate?: string;
  };
  /** Helm charts and manifests, applied in this order. */
  addons?: Array<{
    /** Its name, and a chart's release name. */
    name: string;
    /** A Helm chart: a name in `repo`, an `oci://` reference, or a folder or archive in `addons/`. */
    chart?: string;
    /** The chart's repository. */
    repo?: string;
    /** The version of a chart that is downloaded. */
    version?: string;
    /** The release's namespace, made if absent. By default `default`. */
    namespace?: string;
    /** Files of the chart's values. Later ones win. */
    valuesFiles?: Array<string>;
    /** Values over those of the files. They are kept as a secret. */
    values?: JsonObject;
    /** In place of a chart: YAML or JSON files, or folders. */
    manifests?: Array<string>;
    /** It is the pod network, so the nodes are Ready once it runs. @default false */
    podNetwork?: boolean | string;
    /** Wait up to `timeouts.ready` for its workloads. @default true */
    wait?: boolean | string;
  }>;
  /** The vSphere CPI and CSI driver. Adding or removing it restarts every node. */
  cloudProvider?: {
    /** vCenter, as the masters reach it. */
    server: string;
    /** Its port. @default 443 */
    port?: number | string;
    /** The drivers' own vCenter user. */
    user: string;
    /** That user's password. Set it with `pulumi config set --path --secret`. */
    password: string;
    /** The CA of vCenter's certificate. */
    caCertificate?: string;
    /** Do not check vCenter's certificate. @default false */
    insecure?: boolean | string;
    /** Install the CSI driver, and the default StorageClass `vsphere`. @default true */
    csi?: boolean | string;
    /** The storage policy of that class's new volumes. */
    storagePolicy?: string;
    /** In place of the usual images: `cpi`, `driver`, `syncer`, `attacher`, `provisioner`, `resizer`, `snapshotter`, `registrar`, `liveness`. */
    images?: Record<string, string>;
  };
  /** MetalLB on layer 2, which gives LoadBalancer Services their addresses. */
  loadBalancer?: {
    /** Free addresses of one node subnet, which no node gets. */
    addresses: Array<string>;
  };
  /** metrics-server, for `kubectl top` and autoscalers, and kubelet certificates that it can verify. The masters restart, to let the control plane and etcd be scraped. */
  metrics?: boolean | string;
  /** Has the masters write encrypted backups on a schedule. */
  backups?: {
    /** One backup is taken in each period of this length. At least 1m. @default "6h" */
    every?: string;
    /** How many of the cluster's backups stay. Older ones are deleted. @default 28 */
    keep?: number | string;
    /** An `s3://` URL, or a folder that every master has mounted from elsewhere. */
    to: string;
    /** The age public keys that they are encrypted for. */
    recipients: Array<string>;
    /** The masters' login to S3. */
    accessKey?: string;
    /** Its secret. Set it with `pulumi config set --path --secret`. */
    secretKey?: string;
  };
  /** How new workers are dealt to pools. Nothing moves. @default "weighted" */
  placement?: string;
  /** A DRS rule keeps masters that share a compute cluster on different hosts. @default true */
  antiAffinity?: boolean | string;
  /** Makes a destroy refuse. @default false */
  protect?: boolean | string;
  /** How many workers may be drained at once. @default 1 */
  maxUnavailable?: number | string;
  /** How many spare workers join a group before a `roll` or `replace` drains one of it. They go in a second run. By default none. */
  maxSurge?: number | string;
  /** How many VMs are cloned, and how many workers join, at once. Pulumi's `--parallel` limits them too. @default 10 */
  parallelism?: number | string;
  /** How nodes are drained. */
  drain?: {
    /** How long a node's pods may take to leave. @default "10m" */
    timeout?: string;
    /** After the timeout, delete pods that a disruption budget still holds. @default false */
    force?: boolean | string;
  };
  /** How long drover waits. */
  timeouts?: {
    /** For a VM to answer on SSH. @default "10m" */
    boot?: string;
    /** For a node to join or upgrade. @default "15m" */
    join?: string;
    /** For a node to be Ready. @default "10m" */
    ready?: string;
  };
  /** Your own commands. drover's CLI and library run them; plain Pulumi does not. */
  hooks?: {
    /** Shell commands to run before an up. One that fails stops the run. */
    beforeUp?: Array<string>;
    /** Shell commands to run after an up. */
    afterUp?: Array<string>;
    /** Shell commands to run before a destroy. One that fails stops the run. */
    beforeDestroy?: Array<string>;
    /** Shell commands to run after a destroy. */
    afterDestroy?: Array<string>;
    /** Shell commands to run for each node that is added. */
    nodeAdded?: Array<string>;
    /** Shell commands to run for each node that is removed. */
    nodeRemoved?: Array<string>;
  };
  /** Settings of single nodes, by name. */
  overrides?: Record<string, {
    /** Added to the group's. */
    labels?: Record<string, string>;
    /** Added to the group's. */
    annotations?: Record<string, string>;
    /** The Node's InternalIP addresses. A node restarts when it gets its first address or host name override, and when it loses its last. */
    internalAddresses?: Array<string>;
    /** The Node's ExternalIP addresses. */
    externalAddresses?: Array<string>;
    /** Further host names of the Node. */
    hostnames?: Array<string>;
    /** What the node offers to pods. */
    allocatable?: {
      /** CPUs for pods, such as `3500m`. */
      cpu?: number | string;
      /** Memory for pods. */
      memory?: number | string;
    };
    /** A worker's pod range, inside `podSubnet`. */
    podCIDR?: string;
    /** The Node's provider id. */
    providerID?: string;
  }>;
  /** Names, FQDNs or exact addresses of nodes that go, and stay out while listed. An unchanged count is made up. */
  remove?: Array<string>;
  /** Abandoned nodes whose VM is gone. Their names and addresses are free again. */
  release?: Array<string>;
  /** By node: clone it anew, with the same name and address. */
  replace?: Record<string, number | string>;
  /** By group, or `master`: replace the nodes that are behind. */
  roll?: Record<string, number | string>;
  /** By group, `master` or node: drain and reboot. */
  reboot?: Record<string, number | string>;
  /** By group, `master` or node: install the system's updates, and drain and reboot where they need that. */
  patch?: Record<string, number | string>;
  /** Move workers until the pools match their weights, and all nodes out of pools of weight 0. */
  rebalance?: number | string;
  /** Renew certificates and trusted CAs on every node. Only masters are drained for it. */
  renew?: number | string;
}

/** One site, as it is written in an environment file. */
export interface EnvironmentConfig {
  /** The `{env}` in new nodes' names. By default the file's name. */
  name?: string;
  /** The vSphere datacenter. */
  datacenter: string;
  /** A node's FQDN is `<name>.<domain>`. No DNS records are needed. */
  domain: string;
  /** The VM template that nodes are cloned from. */
  template: string;
  /** Templates are items of this content library. */
  contentLibrary?: string;
  /** Make linked clones from the template's snapshot. @default false */
  linkedClone?: boolean | string;
  /** The VM folder. */
  folder?: string;
  /** vSphere tags for the VMs, by category. */
  tags?: Record<string, Array<string>>;
  /** vSphere custom attributes, by name. */
  customAttributes?: Record<string, string>;
  /** The nodes' network. */
  network: {
    /** The port group. */
    name: string;
    /** The nodes' range, unless their pool or group has its own. */
    subnet: string;
    /** By default the subnet's first address. */
    gateway?: string;
    /** The nodes' resolvers. */
    dnsServers?: Array<string>;
    /** The nodes' search domains. */
    domains?: Array<string>;
  };
  /** Where VMs run. Ties in placement go by this order. */
  pools: Array<{
    /** Whether `name` is a compute cluster or a host. */
    type: string;
    /** A bare name or an inventory path. A pool whose nodes stay can't be renamed or taken out. */
    name: string;
    /** A resource pool below it, such as `k8s/prod`. */
    resourcePool?: string;
    /** Where its VMs are stored. Give this or `datastoreCluster`. */
    datastore?: string;
    /** A datastore cluster with Storage DRS. */
    datastoreCluster?: string;
    /** Its share of new workers. 0 takes no new nodes. Nothing moves. @default 1 */
    weight?: number | string;
    /** Its failure domain, and the nodes' `topology.kubernetes.io/zone`. */
    zone?: string;
    /** Its host is dead: evict its nodes, abandon their VMs, make up the count. @default false */
    lost?: boolean | string;
    /** In place of the environment's template. */
    template?: string;
    /** In place of the environment's network. */
    network?: string | {
      /** The port group. */
      name: string;
      /** A range of its own. By default the environment's. It can't change under a node. */
      subnet?: string;
      /** By default that subnet's first address. */
      gateway?: string;
    };
  }>;
  /** Defaults for every cluster of this site. */
  node?: {
    /** Node keys for masters. */
    master?: NodeConfig;
    /** Node keys for every worker group. */
    worker?: NodeConfig;
  };
  /** The URL of Vault. */
  vaultAddress: string;
  /** Mounts, roles and lifetimes in Vault. */
  vault?: {
    /** The Vault namespace. */
    namespace?: string;
    /** The SSH mount that signs logins. A new one has to be applied in `trustedUserMounts` first. @default "drover-ssh-user" */
    userMount?: string;
    /** Its role. @default "drover" */
    userRole?: string;
    /** The SSH mount that signs host keys. @default "drover-ssh-host" */
    hostMount?: string;
    /** Its role. @default "node" */
    hostRole?: string;
    /** Further user CAs that nodes trust, for a rotation. */
    trustedUserMounts?: Array<string>;
    /** Further host CAs that drover trusts, for a rotation. */
    trustedHostMounts?: Array<string>;
    /** The token role that issues a node's token. @default "drover-node" */
    tokenRole?: string;
    /** The policy of a node's token. @default "ssh-signer" */
    signerPolicy?: string;
    /** The policy for those who run drover. By default `drover-operator-<name>.<domain>`. */
    operatorPolicy?: string;
    /** Where an AppRole logs in. @default "approle" */
    appRoleMount?: string;
    /** Lifetime of a login certificate. @default "30m" */
    userCertTtl?: string;
    /** Lifetime of host certificates signed from now on. @default "365d" */
    hostCertTtl?: string;
    /** Lifetime of a node's token. @default "1h" */
    nodeTokenTtl?: string;
    /** How long one request may take. @default "15s" */
    timeout?: string;
    /** How often a failed request is tried again. Unless it is 0, a run also outlasts an election. @default 3 */
    retries?: number | string;
  };
  /** How drover reaches nodes. */
  ssh?: {
    /** The account that drover makes on each node and logs in to. @default "drover" */
    user?: string;
    /** `[user@]host[:port]`, reached with your own SSH configuration. */
    jumpHost?: string;
    /** Of logins, new nodes' host keys and the CAs that `drover vault setup` makes. FIPS mode needs `ecdsa`. @default "ed25519" */
    keyType?: string;
  };
  /** Where later joins and upgrades get Kubernetes binaries. @default "https://dl.k8s.io" */
  binariesUrl?: string;
  /** Where they get containerd, runc and the CNI plugins. By default a `binariesUrl` of your own, or else `https://github.com`. */
  runtimeUrl?: string;
  /** The HTTP proxy that nodes use. */
  proxy?: {
    /** The proxy for HTTP. */
    http?: string;
    /** The proxy for HTTPS. */
    https?: string;
    /** Hosts, domains and ranges that are reached directly. */
    noProxy?: Array<string>;
  };
  /** Mirror URLs, by the registry they stand for. */
  registryMirrors?: Record<string, Array<string>>;
  /** Logins for every pull on every node, by the host of the registry or mirror. */
  registryLogins?: Record<string, {
    /** The account. */
    user: string;
    /** Its password or token. Set it with `pulumi config set --path --secret`. */
    password: string;
  }>;
  /** Private CAs that nodes trust. */
  caCertificates?: Array<string>;
  /** Time servers. By default the template's. */
  ntpServers?: Array<string>;
}
