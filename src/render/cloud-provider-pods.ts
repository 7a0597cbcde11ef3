// The pods of the vSphere CSI driver 3.6, with the sidecars that it was released with.
import type { CloudProvider } from "../model/spec.js";

/** The driver does not start without this ConfigMap. */
export const FEATURE_STATES = "internal-feature-states.csi.vsphere.vmware.com";

const IMAGES = {
  driver: "registry.k8s.io/csi-vsphere/driver:v3.6.0",
  syncer: "registry.k8s.io/csi-vsphere/syncer:v3.6.0",
  attacher: "registry.k8s.io/sig-storage/csi-attacher:v4.9.0",
  provisioner: "registry.k8s.io/sig-storage/csi-provisioner:v4.0.1",
  resizer: "registry.k8s.io/sig-storage/csi-resizer:v1.12.0",
  snapshotter: "registry.k8s.io/sig-storage/csi-snapshotter:v8.2.0",
  registrar: "registry.k8s.io/sig-storage/csi-node-driver-registrar:v2.13.0",
  liveness: "registry.k8s.io/sig-storage/livenessprobe:v2.15.0",
};

const SOCKET = "/csi/csi.sock";
const socket = { name: "socket", mountPath: "/csi" };
const FEATURES = [`--fss-name=${FEATURE_STATES}`, "--fss-namespace=$(CSI_NAMESPACE)"];

function container(name: keyof typeof IMAGES, { images }: CloudProvider, fields: object): object {
  return { name, image: images[name] ?? IMAGES[name], ...fields };
}

function sidecar(name: keyof typeof IMAGES, cloud: CloudProvider, ...args: string[]): object {
  return container(name, cloud, { args: [`--csi-address=${SOCKET}`, ...args], volumeMounts: [socket] });
}

function variables(values: Record<string, string>): object[] {
  const fromPod = { CSI_NAMESPACE: "metadata.namespace", NODE_NAME: "spec.nodeName" };
  return [
    ...Object.entries(fromPod).map(([name, fieldPath]) => ({ name, valueFrom: { fieldRef: { fieldPath } } })),
    ...Object.entries({ LOGGER_LEVEL: "PRODUCTION", ...values }).map(([name, value]) => ({ name, value })),
  ];
}

function serving(mode: "controller" | "node"): Record<string, string> {
  return { CSI_ENDPOINT: `unix://${SOCKET}`, X_CSI_MODE: mode, X_CSI_SPEC_DISABLE_LEN_CHECK: "true" };
}

/** A liveness probe, which the sidecar `liveness` answers. */
function probe(periodSeconds: number): object {
  return {
    httpGet: { path: "/healthz", port: 9808 },
    initialDelaySeconds: 30,
    timeoutSeconds: 10,
    periodSeconds,
  };
}

export function controllerPod(cloud: CloudProvider, config: { secretName: string; folder: string }): object {
  const mount = { name: "config", mountPath: config.folder, readOnly: true };
  const settings = { VSPHERE_CSI_CONFIG: `${config.folder}/csi-vsphere.conf` };
  const securityContext = { runAsNonRoot: true, runAsUser: 65_532, runAsGroup: 65_532 };
  // The timeout is long, because vCenter takes minutes over some calls.
  const elected = ["--leader-election", "--timeout=300s"];
  return {
    priorityClassName: "system-cluster-critical",
    // The pod uses the node's resolver, so that it finds vCenter while CoreDNS is down.
    dnsPolicy: "Default",
    containers: [
      container("driver", cloud, {
        args: FEATURES,
        env: variables({ ...settings, ...serving("controller"), X_CSI_SERIAL_VOL_ACCESS_TIMEOUT: "3m" }),
        securityContext,
        livenessProbe: probe(180),
        volumeMounts: [mount, socket],
      }),
      container("syncer", cloud, {
        args: ["--leader-election", ...FEATURES],
        env: variables({ ...settings, FULL_SYNC_INTERVAL_MINUTES: "30" }),
        securityContext,
        volumeMounts: [mount],
      }),
      sidecar("attacher", cloud, ...elected),
      sidecar("provisioner", cloud, ...elected, "--default-fstype=ext4"),
      sidecar("resizer", cloud, ...elected, "--handle-volume-inuse-error=false"),
      sidecar("snapshotter", cloud, ...elected, "--extra-create-metadata"),
      sidecar("liveness", cloud),
    ],
    volumes: [
      { name: "config", secret: { secretName: config.secretName } },
      { name: "socket", emptyDir: {} },
    ],
  };
}

export function nodePod(cloud: CloudProvider, driver: string): object {
  const kubelet = "/var/lib/kubelet";
  const plugin = `${kubelet}/plugins/${driver}`;
  const devices = { dev: "/dev", "sys-block": "/sys/block", "sys-devices": "/sys/devices" };
  const hostPaths = { ...devices, kubelet, registration: `${kubelet}/plugins_registry` };
  return {
    priorityClassName: "system-node-critical",
    hostNetwork: true,
    dnsPolicy: "ClusterFirstWithHostNet",
    tolerations: [{ operator: "Exists" }],
    containers: [
      container("driver", cloud, {
        args: FEATURES,
        // A node's limit of volumes is four SCSI controllers of 15 disks each, less the system disk.
        env: variables({
          ...serving("node"),
          X_CSI_SPEC_REQ_VALIDATION: "false",
          MAX_VOLUMES_PER_NODE: "59",
        }),
        securityContext: { privileged: true },
        livenessProbe: probe(10),
        volumeMounts: [
          socket,
          { name: "kubelet", mountPath: kubelet, mountPropagation: "Bidirectional" },
          ...Object.entries(devices).map(([name, mountPath]) => ({ name, mountPath })),
        ],
      }),
      container("registrar", cloud, {
        args: [`--csi-address=${SOCKET}`, `--kubelet-registration-path=${plugin}/csi.sock`],
        volumeMounts: [socket, { name: "registration", mountPath: "/registration" }],
      }),
      sidecar("liveness", cloud),
    ],
    volumes: [
      { name: "socket", hostPath: { path: plugin, type: "DirectoryOrCreate" } },
      ...Object.entries(hostPaths).map(([name, path]) => ({ name, hostPath: { path } })),
    ],
  };
}
