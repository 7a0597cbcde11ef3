import { subnetsOf } from "../model/networks.js";
import type { Spec } from "../model/spec.js";

const IMAGE = "ghcr.io/flannel-io/flannel:v0.28.4";
const CNI_IMAGE = "ghcr.io/flannel-io/flannel-cni-plugin:v1.9.1-flannel1";

/** Its account, role, binding, settings and DaemonSet, each named "flannel". */
export const FLANNEL_OBJECTS = 5;

/** Pod traffic is routed within a subnet. Between subnets it takes a tunnel, as the site's routers know no pod range. */
export function isTunnelled(spec: Spec): boolean {
  return spec.podNetwork === "flannel" && subnetsOf(spec).length > 1;
}

export const TUNNEL_PORT = 8472;

export function flannelImage({ flannel }: Spec): string {
  return flannel.image ?? IMAGE;
}

/** The API's own address. With the Service's, a pod would start before kube-proxy has routed that, and crash into a back-off. */
export function apiVariables(server: string): { name: string; value: string }[] {
  const { hostname, port } = new URL(server);
  return [
    { name: "KUBERNETES_SERVICE_HOST", value: hostname },
    { name: "KUBERNETES_SERVICE_PORT", value: port || "443" },
  ];
}

export function flannelConfig(spec: Spec): Record<string, string> {
  const plugins = [
    { type: "flannel", delegate: { hairpinMode: true, isDefaultGateway: true } },
    { type: "portmap", capabilities: { portMappings: true } },
  ];
  const Backend = isTunnelled(spec)
    ? { Type: "vxlan", DirectRouting: true, Port: TUNNEL_PORT }
    : { Type: "host-gw" };
  return {
    "net-conf.json": JSON.stringify({ Network: spec.podSubnet, Backend }),
    "cni.json": JSON.stringify({ name: "pods", cniVersion: "0.3.1", plugins }),
  };
}

/** The DaemonSet's spec. `server` is the API's URL. */
export function flannelPods(spec: Spec, server: string) {
  const [image, cniImage] = [flannelImage(spec), spec.flannel.cniImage ?? CNI_IMAGE];
  const labels = { "k8s-app": "flannel" };
  const hostPaths = { plugins: "/opt/cni/bin", networks: "/etc/cni/net.d", run: "/run/flannel" };
  const mount = (name: keyof typeof hostPaths) => ({ name, mountPath: hostPaths[name] });
  const config = { name: "config", mountPath: "/etc/kube-flannel" };
  const lock = "/run/xtables.lock";
  const fromPod = { POD_NAME: "metadata.name", POD_NAMESPACE: "metadata.namespace", NODE_IP: "status.podIP" };
  const flanneld = {
    name: "flanneld",
    image,
    // flannel is told which address to announce, or it may pick the floating endpoint on a master.
    command: ["/opt/bin/flanneld", "--kube-subnet-mgr", "--ip-masq", "--iface=$(NODE_IP)"],
    env: [
      ...apiVariables(server),
      ...Object.entries(fromPod).map(([name, fieldPath]) => ({
        name,
        valueFrom: { fieldRef: { fieldPath } },
      })),
    ],
    resources: { requests: { cpu: "50m", memory: "50Mi" } },
    securityContext: { capabilities: { add: ["NET_ADMIN", "NET_RAW"] } },
    volumeMounts: [mount("run"), config, { name: "lock", mountPath: lock }],
  };
  const initContainers = [
    {
      name: "plugin",
      image: cniImage,
      command: ["cp", "-f", "/flannel", hostPaths.plugins],
      volumeMounts: [mount("plugins")],
    },
    {
      name: "network",
      image,
      command: ["cp", "-f", `${config.mountPath}/cni.json`, `${hostPaths.networks}/10-flannel.conflist`],
      volumeMounts: [mount("networks"), config],
    },
  ];
  const volumes = [
    ...Object.entries(hostPaths).map(([name, path]) => ({ name, hostPath: { path } })),
    { name: "lock", hostPath: { path: lock, type: "FileOrCreate" } },
    { name: "config", configMap: { name: "flannel" } },
  ];
  return {
    selector: { matchLabels: labels },
    template: {
      // flanneld reads its backend only as it starts.
      metadata: { labels, ...(isTunnelled(spec) && { annotations: { "drover/backend": "vxlan" } }) },
      spec: {
        serviceAccountName: "flannel",
        priorityClassName: "system-node-critical",
        hostNetwork: true,
        tolerations: [{ operator: "Exists" }],
        initContainers,
        containers: [flanneld],
        volumes,
      },
    },
  };
}
