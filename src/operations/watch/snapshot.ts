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

/** By resource name, in thousandths: sums of fractions would not be exact. */
export type Resources = Record<string, number>;

export interface Pod {
  name: string;
  namespace: string;
  labels: Record<string, string>;
  requests: Resources;
  nodeSelector: Record<string, string>;
  /** Of its required node affinity, one of which must hold. */
  nodeTerms?: V1NodeSelectorTerm[];
  tolerations: V1Toleration[];
  /** `port/protocol`. */
  hostPorts: string[];
  /** It shares no node with the pods of its namespace that match one of these. */
  shuns: V1LabelSelector[];
  /** It belongs to its node, and goes with it. */
  daemon: boolean;
  /** It keeps its node from being scaled away. */
  pinned: boolean;
}

export interface Host {
  name: string;
  ready: boolean;
  cordoned: boolean;
  labels: Record<string, string>;
  taints: Pick<V1Taint, "key" | "value" | "effect">[];
  allocatable: Resources;
  pods: Pod[];
}

export interface Snapshot {
  hosts: Host[];
  /** Those that the scheduler has found no node for. */
  pending: Pod[];
}

export const HOSTNAME = "kubernetes.io/hostname";
/** The name is that of Kubernetes' own autoscaler, since charts already set it. */
const SAFE_TO_EVICT = "cluster-autoscaler.kubernetes.io/safe-to-evict";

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
  const {
    name = "",
    namespace = "",
    labels = {},
    annotations = {},
    ownerReferences = [],
  } = pod.metadata ?? {};
  const { affinity, containers = [], volumes = [], topologySpreadConstraints = [] } = pod.spec ?? {};
  const owner = ownerReferences.find(({ controller }) => controller)?.kind;
  const shunned = affinity?.podAntiAffinity?.requiredDuringSchedulingIgnoredDuringExecution ?? [];
  const byNode = shunned.filter(
    (term) => term.topologyKey === HOSTNAME && !term.namespaces && !term.namespaceSelector,
  );
  // Whether these would find another node can't be told from nodes and pods alone.
  const doubtful =
    byNode.length < shunned.length ||
    Boolean(affinity?.podAffinity?.requiredDuringSchedulingIgnoredDuringExecution?.length) ||
    topologySpreadConstraints.some(({ whenUnsatisfiable }) => whenUnsatisfiable === "DoNotSchedule") ||
    volumes.some((volume) => volume.persistentVolumeClaim || volume.ephemeral);
  const guarded = budgets.some(
    ({ metadata, spec, status }) =>
      metadata?.namespace === namespace &&
      spec?.selector &&
      selects(spec.selector, labels) &&
      !status?.disruptionsAllowed,
  );
  const told = annotations[SAFE_TO_EVICT];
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
    daemon: owner === "DaemonSet" || owner === "Node",
    pinned: guarded || told === "false" || (told !== "true" && (doubtful || owner === undefined)),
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

/** `pods` are those that have not ended. */
export function snapshotOf(nodes: V1Node[], pods: V1Pod[], budgets: V1PodDisruptionBudget[]): Snapshot {
  const hosts = nodes.map(
    ({ metadata, spec, status }): Host => ({
      name: metadata?.name ?? "",
      ready: status?.conditions?.some((each) => each.type === "Ready" && each.status === "True") ?? false,
      cordoned: spec?.unschedulable ?? false,
      labels: metadata?.labels ?? {},
      taints: spec?.taints ?? [],
      allocatable: resourcesOf(status?.allocatable),
      pods: [],
    }),
  );
  const byName = new Map(hosts.map((host) => [host.name, host]));
  for (const pod of pods) byName.get(pod.spec?.nodeName ?? "")?.pods.push(podOf(pod, budgets));
  const pending = pods.filter((pod) => !pod.spec?.nodeName && isUnschedulable(pod)).map((pod) => podOf(pod));
  return { hosts, pending: pending.filter(({ daemon }) => !daemon) };
}
