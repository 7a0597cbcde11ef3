import type { Spec } from "../model/spec.js";

const IMAGE = "ghcr.io/flannel-io/flannel:v0.28.4";
const CNI_IMAGE = "ghcr.io/flannel-io/flannel-cni-plugin:v1.9.1-flannel1";

/** Its account, role, binding, settings and DaemonSet, each named "flannel". */
export const FLANNEL_OBJECTS = 5;

/** The backend is `host-gw`, because the nodes share a subnet and VXLAN's checksums misbehave on vmxnet3. */
export function flannelConfig(spec: Spec): Record<string, string> {
  const plugins = [
    { type: "flannel", delegate: { hairpinMode: true, isDefaultGateway: true } },
    { type: "portmap", capabilities: { portMappings: true } },
  ];
  return {
    "net-conf.json": JSON.stringify({ Network: spec.podSubnet, Backend: { Type: "host-gw" } }),
    "cni.json": JSON.stringify({ name: "pods", cniVersion: "0.3.1", plugins }),
  };
}

/** The DaemonSet's spec. `server` is the API's URL. */
export function flannelPods({ flannel: { image = IMAGE, cniImage = CNI_IMAGE } }: Spec, server: string) {
  const labels = { "k8s-app": "flannel" };
  const hostPaths = { plugins: "/opt/cni/bin", networks: "/etc/cni/net.d", run: "/run/flannel" };
  const mount = (name: keyof typeof hostPaths) => ({ name, mountPath: hostPaths[name] });
  const config = { name: "config", mountPath: "/etc/kube-flannel" };
  const lock = "/run/xtables.lock";
  const fromPod = { POD_NAME: "metadata.name", POD_NAMESPACE: "metadata.namespace", NODE_IP: "status.podIP" };
  // flannel is given the API's own address. With the Service's, it would start before kube-proxy has routed that, and
  // crash into a back-off.
  const { hostname, port } = new URL(server);
  const api = [
    { name: "KUBERNETES_SERVICE_HOST", value: hostname },
    { name: "KUBERNETES_SERVICE_PORT", value: port || "443" },
  ];
  const flanneld = {
    name: "flanneld",
    image,
    // flannel is told which address to announce, or it may pick the floating endpoint on a master.
    command: ["/opt/bin/flanneld", "--kube-subnet-mgr", "--ip-masq", "--iface=$(NODE_IP)"],
    env: [
      ...api,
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
      metadata: { labels },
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
