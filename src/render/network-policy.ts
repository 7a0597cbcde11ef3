/** kube-network-policies, which enforces the NetworkPolicies that flannel ignores. */
import type { KubeObject } from "../model/objects.js";
import type { Spec } from "../model/spec.js";
import { apiVariables, flannelImage } from "./flannel.js";
import { accountWith } from "./objects.js";

export const POLICY_CONTROLLER_VERSION = "v0.8.0";
export const POLICY_CONTROLLER_IMAGE = `registry.k8s.io/networking/kube-network-policies:${POLICY_CONTROLLER_VERSION}`;

const metadata = { name: "network-policies", namespace: "kube-system" };

const securityContext = {
  readOnlyRootFilesystem: true,
  allowPrivilegeEscalation: false,
  capabilities: { drop: ["ALL"], add: ["NET_ADMIN"] },
};

/** `server` is the API's URL. */
export function networkPolicyObjects(spec: Spec, server: string): KubeObject[] {
  if (!spec.networkPolicy) return [];
  const labels = { "k8s-app": metadata.name };
  const controller = {
    name: "controller",
    image: POLICY_CONTROLLER_IMAGE,
    // Its usual port is one that a workload on the host's network may need.
    command: ["/bin/netpol", "--hostname-override=$(NODE)", "--metrics-bind-address=127.0.0.1:0"],
    env: [...apiVariables(server), { name: "NODE", valueFrom: { fieldRef: { fieldPath: "spec.nodeName" } } }],
    resources: { requests: { cpu: "20m", memory: "50Mi" } },
    securityContext,
  };
  // While the controller is down, its rules refuse each new connection of a pod that has a policy. That is right for a crash.
  // But it also leaves them when its pod is deleted, and its image has no shell.
  const cleaner = {
    name: "cleaner",
    image: flannelImage(spec),
    command: [
      "sh",
      "-c",
      "trap 'sleep 1; nft delete table inet kube-network-policies; exit 0' TERM; sleep 2147483647 & wait",
    ],
    resources: { requests: { cpu: "1m", memory: "4Mi" } },
    securityContext,
  };
  const pod = {
    serviceAccountName: metadata.name,
    priorityClassName: "system-node-critical",
    hostNetwork: true,
    tolerations: [{ operator: "Exists" }],
    containers: [controller, cleaner],
  };
  return [
    ...accountWith(metadata, {
      "": { "pods namespaces": "list watch" },
      "networking.k8s.io": { networkpolicies: "list watch" },
    }),
    {
      apiVersion: "apps/v1",
      kind: "DaemonSet",
      metadata,
      spec: { selector: { matchLabels: labels }, template: { metadata: { labels }, spec: pod } },
    },
  ];
}
