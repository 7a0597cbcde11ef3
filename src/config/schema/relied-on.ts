/** The passed-on fields and flags that would move or turn off something that drover relies on. */
import { CRI_SOCKET } from "../../render/kubeadm.js";
import { goSeconds } from "../typed.js";
import { flag } from "./amounts.js";

export interface Reliance {
  /** Completes the sentence that starts with the field's or flag's name. */
  message: string;
  remedy: string;
  /** Left out, no value is allowed. */
  allows?(value: string): boolean;
}

type Reliances = Record<string, Reliance>;

const PKI = "/etc/kubernetes/pki";

function owned(instead?: string): Reliance {
  return {
    message: "is set by drover",
    remedy: instead ? `Take it out, and use ${instead}.` : "Take it out.",
  };
}

function only(because: string, ...values: string[]): Reliance {
  return {
    message: `can't have this value, as ${because}`,
    remedy: `Take it out${values.length > 0 ? `, or write ${values.join(" or ")}` : ""}.`,
    allows: (value) => values.includes(value),
  };
}

function stays(wanted: boolean, because: string): Reliance {
  const read = (value: string): boolean | undefined =>
    /^[1t]$/i.test(value) || (/^[0f]$/i.test(value) ? false : flag.safeParse(value).data);
  return { ...only(because, String(wanted)), allows: (value) => read(value) === wanted };
}

function itemsOf(value: string): string[] {
  return value.split(",").map((item) => item.trim());
}

/** A list, parted by commas, that needs one item of each of `groups`. */
function holding(because: string, ...groups: string[][]): Reliance {
  return {
    message: `can't have this value, as ${because}`,
    remedy: `Have it list ${groups.map((group) => group.join(" or ")).join(" and ")}.`,
    allows: (value) => groups.every((group) => itemsOf(value).some((item) => group.includes(item))),
  };
}

function lacking(because: string, isHarmful: (item: string) => boolean): Reliance {
  return { ...only(because), allows: (value) => !itemsOf(value).some(isHarmful) };
}

/** Flags for kubeadm's own certificates and keys, each with its file. */
function files(paths: Record<string, string>): Reliances {
  const because = "drover shares, renews and backs up kubeadm's own file";
  return Object.fromEntries(
    Object.entries(paths).map(([name, path]) => [name, only(because, `${PKI}/${path}`)]),
  );
}

const LIFETIME: Reliance = {
  message: "is too short, as a certificate with 30 days left is due for renewal",
  remedy: "Write 1080h or more.",
  allows: (value) => (goSeconds(value) || Infinity) >= 1080 * 3600,
};

const HEADER = { apiVersion: owned(), kind: owned() };
const ASKED_THERE = "drover asks there whether it is well";
const LOOPBACK = only(ASKED_THERE, "127.0.0.1", "0.0.0.0", "::");

function leaderFlags(port: number, name: string): Reliances {
  const kubeconfig = only("that is its login", `/etc/kubernetes/${name}.conf`);
  return {
    "secure-port": only(ASKED_THERE, String(port)),
    "bind-address": LOOPBACK,
    "authorization-always-allow-paths": holding(ASKED_THERE, ["/healthz"]),
    "leader-elect": stays(true, "each master would act on its own"),
    kubeconfig,
    "authentication-kubeconfig": kubeconfig,
    "authorization-kubeconfig": kubeconfig,
  };
}

/** Each has a short name and a long one, which differ by hyphens and "controller". */
const NEEDED_CONTROLLERS =
  /^-(csr|certificatesigningrequest)(approving|signing)$|^-(daemonset|deployment|replicaset|disruption|garbagecollector|namespace|nodelifecycle|serviceaccount(token)?|endpointslice|rootca(cert|certificate)publisher|clusterroleaggregation|attachdetach|persistentvolumeattachdetach)$/;
const NEEDED_APIS =
  /^(api\/(all|ga|v1)|\/?v1|(apps|policy|batch|(rbac\.authorization|certificates|coordination|discovery|storage)\.k8s\.io)\/v1)=false$/;

const ETCD_MEMBER = ["name", "advertise-client-urls", "initial-advertise-peer-urls", "initial-cluster"];

/** By the component's path in `kubeadm`. */
export const FLAGS: Record<string, Reliances> = {
  apiServer: {
    "service-cluster-ip-range": owned("cluster.serviceSubnet"),
    "advertise-address": owned(),
    "secure-port": only("clients and nodes call that port", "6443"),
    "bind-address": only("it is called on the node's address, the endpoint and loopback", "0.0.0.0", "::"),
    "anonymous-auth": {
      ...stays(true, "kubeadm's probes and keepalived have no login"),
      remedy: "Take it out. From Kubernetes 1.32, drover lets anonymous callers reach only the health paths.",
    },
    "enable-bootstrap-token-auth": stays(true, "nodes join with such a token"),
    "allow-privileged": stays(true, "kube-proxy is privileged"),
    "authorization-mode": holding(
      "kubelets and administrators get their rights that way",
      ["Node"],
      ["RBAC"],
    ),
    "disable-admission-plugins": lacking(
      "the cluster's own pods need ServiceAccount",
      (name) => name === "ServiceAccount",
    ),
    "enable-admission-plugins": lacking("AlwaysDeny refuses every write", (name) => name === "AlwaysDeny"),
    "runtime-config": lacking("it turns off an API that drover calls", (item) => NEEDED_APIS.test(item)),
    ...files({
      "client-ca-file": "ca.crt",
      "tls-cert-file": "apiserver.crt",
      "tls-private-key-file": "apiserver.key",
      "etcd-cafile": "etcd/ca.crt",
      "etcd-certfile": "apiserver-etcd-client.crt",
      "etcd-keyfile": "apiserver-etcd-client.key",
      "kubelet-client-certificate": "apiserver-kubelet-client.crt",
      "kubelet-client-key": "apiserver-kubelet-client.key",
      "service-account-signing-key-file": "sa.key",
    }),
  },
  controllerManager: {
    ...leaderFlags(10257, "controller-manager"),
    "service-cluster-ip-range": owned("cluster.serviceSubnet"),
    "cluster-cidr": owned("cluster.podSubnet"),
    "cluster-signing-duration": LIFETIME,
    controllers: {
      ...holding("the cluster needs its usual controllers", ["*"]),
      remedy: "Start the list with *, and turn off none that nodes, workloads or volumes need.",
      allows: (value) =>
        itemsOf(value).includes("*") &&
        !itemsOf(value).some((item) => NEEDED_CONTROLLERS.test(item.replace(/(?!^)-(controller$)?/g, ""))),
    },
    ...files({
      "cluster-signing-cert-file": "ca.crt",
      "cluster-signing-key-file": "ca.key",
      "root-ca-file": "ca.crt",
      "service-account-private-key-file": "sa.key",
    }),
  },
  scheduler: leaderFlags(10259, "scheduler"),
  "etcd.local": {
    ...Object.fromEntries(
      [...ETCD_MEMBER, "initial-cluster-state", "config-file", "discovery", "discovery-srv"].map((name) => [
        name,
        owned(),
      ]),
    ),
    "force-new-cluster": stays(false, "each member would drop the others"),
    "enable-grpc-gateway": stays(true, "drover calls etcd through it"),
    "listen-client-urls": holding("etcd is called on the node's address and on loopback", [
      "https://0.0.0.0:2379",
    ]),
    "listen-peer-urls": holding("the members call each other there", ["https://0.0.0.0:2380"]),
    "listen-metrics-urls": holding(ASKED_THERE, ["http://0.0.0.0:2381", "http://127.0.0.1:2381"]),
    ...files({
      "cert-file": "etcd/server.crt",
      "key-file": "etcd/server.key",
      "trusted-ca-file": "etcd/ca.crt",
      "peer-cert-file": "etcd/peer.crt",
      "peer-key-file": "etcd/peer.key",
      "peer-trusted-ca-file": "etcd/ca.crt",
    }),
  },
};

/** kubeadm's and drover's own volumes of the control plane's pods. One of the same name would take their place. */
export const VOLUME_NAMES = ["k8s-certs", "kubeconfig", "drover", "drover-audit"];
export const MOUNT_PATHS = [PKI, "/etc/kubernetes/drover"];

/** These three are by the field's path. */
export const KUBEADM: Reliances = {
  ...HEADER,
  clusterName: owned("cluster.name"),
  kubernetesVersion: owned("cluster.kubernetesVersion"),
  controlPlaneEndpoint: owned("cluster.endpoint or cluster.externalEndpoint"),
  networking: owned("cluster.podSubnet, cluster.serviceSubnet and cluster.clusterDomain"),
  "etcd.external": owned(),
  certificatesDir: owned(),
  imageRepository: owned("cluster.imageRepository"),
  certificateValidityPeriod: LIFETIME,
  caCertificateValidityPeriod: LIFETIME,
  "featureGates.RootlessControlPlane": stays(false, "only root may read the API server's files"),
};

export const KUBELET: Reliances = {
  ...HEADER,
  clusterDomain: owned("cluster.clusterDomain"),
  staticPodPath: owned(),
  registerWithTaints: owned("the group's taints"),
  providerID: owned("cluster.overrides"),
  podCIDR: owned("cluster.overrides"),
  address: only("the API server calls it on the node's address", "0.0.0.0", "::"),
  healthzPort: only(ASKED_THERE, "10248"),
  healthzBindAddress: LOOPBACK,
  enableServer: stays(true, "the API server calls the kubelet"),
  registerNode: stays(true, "the kubelet makes its own Node"),
  rotateCertificates: stays(true, "the kubelet renews its own login"),
  runOnce: stays(false, "the kubelet would end"),
  enableControllerAttachDetach: stays(true, "drover asks the API which volumes are attached"),
  cgroupDriver: only("containerd uses that driver", "systemd"),
  containerRuntimeEndpoint: only(
    "drover runs containerd there",
    CRI_SOCKET,
    "unix:///var/run/containerd/containerd.sock",
  ),
  podLogsDir: only("drover reads the control plane's logs there", "/var/log/pods"),
  "authentication.x509.clientCAFile": only("the API server logs in with that CA", `${PKI}/ca.crt`),
};

export const KUBE_PROXY: Reliances = {
  ...HEADER,
  clusterCIDR: owned("cluster.podSubnet"),
  hostnameOverride: only("a flag gives each pod its node's name", ""),
  "clientConnection.kubeconfig": only("that is its login", "/var/lib/kube-proxy/kubeconfig.conf"),
};

const UNREAD: Reliance = {
  message: "does nothing, as cloud-init does not take it from user data",
  remedy: "Take it out.",
};

export const CLOUD_INIT: Reliances = {
  hostname: owned("the group's name"),
  fqdn: owned("the group's name and env.domain"),
  network: UNREAD,
  datasource: UNREAD,
  datasource_list: UNREAD,
  cloud_init_modules: only("that stage makes drover's user and files"),
  ssh_pwauth: {
    ...stays(false, "drover's sshd settings allow no password"),
    allows: (value) => !flag.safeParse(value).data,
  },
  "power_state.mode": only("the node has to run", "reboot"),
};

/** The files by which drover gets in, and those that it writes later. */
export const OWN_FILES =
  /^\/etc\/(ssh\/drover\/|drover\/|ssh\/sshd_config\.d\/0[01]-drover|cloud\/cloud\.cfg\.d\/99-drover)/;
