// The Kubernetes objects that decisions rest on, as plain data.
import type {
  V1Container,
  V1LabelSelector,
  V1Node,
  V1NodeSelectorTerm,
  V1Pod,
  V1PodDisruptionBudget,
  V1Taint,
  V1Toleration,
} from "@kubernetes/client-node";
import { parseQuantity } from "../../clients/kubernetes/quantity.js";
import type { Volume } from "../../plan/local-volumes.js";
import { controllerOf, isSafeToEvict, isScaleDownDisabled, objectionOf } from "./conventions.js";

/** By resource name, in thousandths: sums of fractions would not be exact. */
export type Resources = Record<string, number>;

export interface Pod {
  name: string;
  namespace: string;
  labels: Record<string, string>;
  requests: Resources;
  nodeSelector: Record<string, string>;
  /** The terms of the pod's required node affinity, one of which must hold. */
  nodeTerms?: V1NodeSelectorTerm[];
  tolerations: V1Toleration[];
  /** `port/protocol`. */
  hostPorts: string[];
  /** The pod's anti-affinity: it shares no node with the pods of its namespace that match one of these. */
  shuns: V1LabelSelector[];
  /** The volume claims that it mounts, each as `namespace/name`. */
  claims: string[];
  /** It belongs to its node, and goes with it. */
  daemon: boolean;
  /** Why it must not be evicted for a scale-down. */
  objection?: string;
  /** It has an objection, or its next place can't be foreseen. */
  pinned: boolean;
}

export interface SchedulerHost {
  name: string;
  ready: boolean;
  cordoned: boolean;
  scaleDownDisabled?: boolean;
  labels: Record<string, string>;
  taints: Pick<V1Taint, "key" | "value" | "effect">[];
  allocatable: Resources;
  pods: Pod[];
}

export interface Snapshot {
  hosts: SchedulerHost[];
  /** Those that the scheduler has found no node for. */
  pending: Pod[];
  volumes: Volume[];
}

export const HOSTNAME = "kubernetes.io/hostname";

export function holds(
  { key, operator, values = [] }: { key: string; operator: string; values?: string[] },
  labels: Record<string, string>,
): boolean {
  const value = Object.hasOwn(labels, key) ? labels[key] : undefined;
  const listed = value !== undefined && values.includes(value);
  const verdicts: Record<string, boolean> = {
    In: listed,
    NotIn: !listed,
    Exists: value !== undefined,
    DoesNotExist: value === undefined,
    Gt: Number(value) > Number(values[0]),
    Lt: Number(value) < Number(values[0]),
  };
  return verdicts[operator] ?? false;
}

export function selects(
  { matchLabels = {}, matchExpressions = [] }: V1LabelSelector,
  labels: Record<string, string>,
): boolean {
  return (
    Object.entries(matchLabels).every(([key, value]) => labels[key] === value) &&
    matchExpressions.every((each) => holds(each, labels))
  );
}

export function combine(
  all: Resources[],
  how: (a: number, b: number) => number = (a, b) => a + b,
): Resources {
  const result: Resources = {};
  for (const [name, amount] of all.flatMap(Object.entries)) result[name] = how(result[name] ?? 0, amount);
  return result;
}

function resourcesOf(quantities: Record<string, string> = {}): Resources {
  return Object.fromEntries(
    Object.entries(quantities).map(([name, text]) => [name, Math.round(parseQuantity(text) * 1000)]),
  );
}

/** As the scheduler counts: sidecars run throughout, and other init containers one at a time. */
function requestsOf({ spec }: V1Pod): Resources {
  const of = (container: V1Container): Resources => resourcesOf(container.resources?.requests);
  const isSidecar = ({ restartPolicy }: V1Container): boolean => restartPolicy === "Always";
  const inits = spec?.initContainers ?? [];
  const running = combine([...(spec?.containers ?? []), ...inits.filter(isSidecar)].map(of));
  const starting = inits.map((container, place) =>
    combine([container, ...inits.slice(0, place).filter(isSidecar)].map(of)),
  );
  const own = { ...combine([running, ...starting], Math.max), ...resourcesOf(spec?.resources?.requests) };
  return combine([own, resourcesOf(spec?.overhead), { pods: 1000 }]);
}

export function podOf(pod: V1Pod, budgets: V1PodDisruptionBudget[] = []): Pod {
  const { name = "", namespace = "", labels = {} } = pod.metadata ?? {};
  const { affinity, containers = [], volumes = [], topologySpreadConstraints = [] } = pod.spec ?? {};
  const owner = controllerOf(pod);
  const shunned = affinity?.podAntiAffinity?.requiredDuringSchedulingIgnoredDuringExecution ?? [];
  const byNode = shunned.filter(
    (term) => term.topologyKey === HOSTNAME && !term.namespaces && !term.namespaceSelector,
  );
  // For a pod with one of these features, nodes and pods alone can't tell whether it would find another node.
  const doubtful =
    byNode.length < shunned.length ||
    Boolean(affinity?.podAffinity?.requiredDuringSchedulingIgnoredDuringExecution?.length) ||
    topologySpreadConstraints.some(({ whenUnsatisfiable }) => whenUnsatisfiable === "DoNotSchedule") ||
    volumes.some((volume) => volume.persistentVolumeClaim || volume.ephemeral);
  const covering = budgets.filter(
    ({ metadata, spec }) =>
      metadata?.namespace === namespace && spec?.selector && selects(spec.selector, labels),
  );
  const objection = objectionOf(pod, covering);
  return {
    name,
    namespace,
    labels,
    requests: requestsOf(pod),
    nodeSelector: pod.spec?.nodeSelector ?? {},
    nodeTerms: affinity?.nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution?.nodeSelectorTerms,
    tolerations: pod.spec?.tolerations ?? [],
    hostPorts: containers.flatMap(({ ports = [] }) =>
      ports.flatMap(({ hostPort, protocol = "TCP" }) => (hostPort ? `${hostPort}/${protocol}` : [])),
    ),
    shuns: byNode.flatMap(({ labelSelector }) => labelSelector ?? []),
    claims: volumes.flatMap(({ persistentVolumeClaim: claim }) =>
      claim ? `${namespace}/${claim.claimName}` : [],
    ),
    daemon: owner === "DaemonSet" || owner === "Node",
    objection,
    pinned: objection !== undefined || (doubtful && !isSafeToEvict(pod)),
  };
}

function isUnschedulable({ metadata, status }: V1Pod): boolean {
  // A nominated pod has a node as soon as the pods that it preempts are gone.
  if (metadata?.deletionTimestamp || status?.nominatedNodeName) return false;
  return (
    status?.conditions?.some(({ type, reason }) => type === "PodScheduled" && reason === "Unschedulable") ??
    false
  );
}

function hostOf(node: V1Node): SchedulerHost {
  const { metadata, spec, status } = node;
  return {
    name: metadata?.name ?? "",
    ready: status?.conditions?.some((each) => each.type === "Ready" && each.status === "True") ?? false,
    cordoned: spec?.unschedulable ?? false,
    scaleDownDisabled: isScaleDownDisabled(node),
    labels: metadata?.labels ?? {},
    taints: spec?.taints ?? [],
    allocatable: resourcesOf(status?.allocatable),
    pods: [],
  };
}

/** `pods` are those that have not ended. */
export function snapshotOf(
  nodes: V1Node[],
  pods: V1Pod[],
  budgets: V1PodDisruptionBudget[],
  volumes: Volume[],
): Snapshot {
  const hosts = nodes.map(hostOf);
  const byName = new Map(hosts.map((host) => [host.name, host]));
  for (const pod of pods) byName.get(pod.spec?.nodeName ?? "")?.pods.push(podOf(pod, budgets));
  const pending = pods.filter((pod) => !pod.spec?.nodeName && isUnschedulable(pod)).map((pod) => podOf(pod));
  return { hosts, pending: pending.filter(({ daemon }) => !daemon), volumes };
}
