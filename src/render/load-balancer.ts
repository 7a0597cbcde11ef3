/** MetalLB on layer 2. It runs with no webhook, since drover has checked the one pool that it is given. */
import { type KubeObject, ON_REMOVAL } from "../model/objects.js";
import type { Spec } from "../model/spec.js";
import { accountWith, roleWith } from "./objects.js";

export const METALLB_VERSION = "v0.16.2";

type Program = "controller" | "speaker";

const namespace = "metallb-system";
const GROUP = "metallb.io";
const READ = "get list watch";
const WRITE = `${READ} create update patch delete`;
/** The Secret with the key of the speakers' gossip. The controller makes it. */
const GOSSIP_KEY = "memberlist";
/** A user's own objects may be in the namespace, or of these kinds. */
const KEPT = { [ON_REMOVAL]: "keep" };

/** Plural by kind. MetalLB starts only if all exist, those of BGP too. */
const SETTINGS = {
  IPAddressPool: "ipaddresspools",
  L2Advertisement: "l2advertisements",
  BGPAdvertisement: "bgpadvertisements",
  BGPPeer: "bgppeers",
  BFDProfile: "bfdprofiles",
  Community: "communities",
};
const REPORTS = {
  ConfigurationState: "configurationstates",
  ServiceL2Status: "servicel2statuses",
  ServiceBGPStatus: "servicebgpstatuses",
};

export function metallbImage(program: Program): string {
  return `quay.io/metallb/${program}:${METALLB_VERSION}`;
}

function definition([kind, plural]: [string, string]): KubeObject {
  const anything = { type: "object", "x-kubernetes-preserve-unknown-fields": true };
  const defaults = kind === "IPAddressPool" && {
    properties: { autoAssign: { type: "boolean", default: true } },
  };
  const schema = { type: "object", properties: { spec: { ...anything, ...defaults }, status: anything } };
  const versions = (kind === "BGPPeer" ? ["v1beta2", "v1beta1"] : ["v1beta1"]).map((name, place) => ({
    name,
    served: true,
    storage: place === 0,
    schema: { openAPIV3Schema: schema },
    subresources: { status: {} },
  }));
  return {
    apiVersion: "apiextensions.k8s.io/v1",
    kind: "CustomResourceDefinition",
    metadata: { name: `${plural}.${GROUP}`, annotations: KEPT },
    spec: { group: GROUP, scope: "Namespaced", names: { kind, plural }, versions },
  };
}

function accessOf(program: Program): KubeObject[] {
  const account = { name: `metallb-${program}`, namespace };
  const isController = program === "controller";
  const reports = Object.values(REPORTS).map((plural) => `${plural} ${plural}/status`);
  return [
    ...accountWith(account, {
      "": {
        "services namespaces nodes": READ,
        events: "create patch",
        ...(isController && { "services/status": "update" }),
      },
      "discovery.k8s.io": { endpointslices: READ },
      [GROUP]: { [reports.join(" ")]: WRITE },
    }),
    ...roleWith(account, {
      "": { "pods configmaps": READ, secrets: isController ? `${READ} create` : READ },
      apps: { deployments: "get" },
      [GROUP]: {
        [Object.values(SETTINGS).join(" ")]: READ,
        ...(isController && { "ipaddresspools/status": "update" }),
      },
    }),
  ];
}

function workload(kind: string, program: Program, container: object, pod: object): KubeObject {
  const labels = { app: "metallb", component: program };
  const fromPod = { POD_NAME: "metadata.name", NODE_NAME: "spec.nodeName", ML_BIND_ADDR: "status.podIP" };
  const env = Object.entries(fromPod).map(([name, fieldPath]) => ({
    name: `METALLB_${name}`,
    valueFrom: { fieldRef: { fieldPath } },
  }));
  const spec = {
    serviceAccountName: `metallb-${program}`,
    terminationGracePeriodSeconds: 2,
    containers: [
      {
        name: program,
        image: metallbImage(program),
        env,
        resources: { requests: { cpu: "10m", memory: "40Mi" } },
        ...container,
      },
    ],
    ...pod,
  };
  return {
    apiVersion: "apps/v1",
    kind,
    metadata: { name: program, namespace },
    spec: { selector: { matchLabels: labels }, template: { metadata: { labels }, spec } },
  };
}

const COMMON_FLAGS = [`--namespace=${namespace}`, "--port=0"];
const LOCKED = {
  allowPrivilegeEscalation: false,
  readOnlyRootFilesystem: true,
  capabilities: { drop: ["ALL"] },
};
const HEALTH = { path: "/readyz", port: 17_472 };

function controller(): KubeObject {
  const args = [
    ...COMMON_FLAGS,
    "--webhook-mode=disabled",
    "--deployment=controller",
    `--ml-secret-name=${GOSSIP_KEY}`,
  ];
  const securityContext = { ...LOCKED, runAsNonRoot: true, runAsUser: 65_534 };
  const container = { args, securityContext, readinessProbe: { httpGet: HEALTH } };
  return workload("Deployment", "controller", container, { priorityClassName: "system-cluster-critical" });
}

/** kubeadm labels masters to be left out of load balancers. With no worker, nobody else could answer. */
function speaker(hasWorkers: boolean): KubeObject {
  const mountPath = "/etc/gossip";
  const container = {
    args: [
      ...COMMON_FLAGS,
      "--ml-labels=app=metallb,component=speaker",
      `--ml-secret-key-path=${mountPath}`,
      ...(hasWorkers ? [] : ["--ignore-exclude-lb"]),
    ],
    securityContext: { ...LOCKED, capabilities: { drop: ["ALL"], add: ["NET_RAW"] } },
    readinessProbe: { httpGet: { ...HEALTH, host: "127.0.0.1" } },
    volumeMounts: [{ name: "gossip", mountPath, readOnly: true }],
  };
  return workload("DaemonSet", "speaker", container, {
    priorityClassName: "system-node-critical",
    hostNetwork: true,
    tolerations: [{ operator: "Exists" }],
    volumes: [{ name: "gossip", secret: { secretName: GOSSIP_KEY } }],
  });
}

/** `announcers` are the labels of the nodes that may answer for the addresses, as alternatives. With none, all may. */
export function loadBalancerObjects(
  spec: Spec,
  hasWorkers = true,
  announcers: Record<string, string>[] = [],
): KubeObject[] {
  if (!spec.loadBalancer) return [];
  const [apiVersion, metadata] = [`${GROUP}/v1beta1`, { name: "drover", namespace }];
  // MetalLB takes no single address.
  const addresses = spec.loadBalancer.addresses.map((each) => (each.includes("-") ? each : `${each}/32`));
  const labels = { "pod-security.kubernetes.io/enforce": "privileged" };
  return [
    { apiVersion: "v1", kind: "Namespace", metadata: { name: namespace, labels, annotations: KEPT } },
    ...Object.entries({ ...SETTINGS, ...REPORTS }).map(definition),
    ...accessOf("controller"),
    ...accessOf("speaker"),
    controller(),
    speaker(hasWorkers),
    { apiVersion, kind: "IPAddressPool", metadata, spec: { addresses } },
    {
      apiVersion,
      kind: "L2Advertisement",
      metadata,
      spec: {
        ipAddressPools: [metadata.name],
        ...(announcers.length > 0 && { nodeSelectors: announcers.map((matchLabels) => ({ matchLabels })) }),
      },
    },
  ];
}
