/** Keeps the cluster's DNS answering through the loss or the drain of a node. */
import { anyOf, listOf } from "../clients/kubernetes/reader.js";
import { type Budget, budgetsOf } from "./blockers.js";
import { type ControlPlane, isReady, type LiveNode } from "./control-plane.js";
import type { Pod } from "./pods.js";

const PODS = "/api/v1/namespaces/kube-system/pods";
const BUDGETS = "/apis/policy/v1/namespaces/kube-system/poddisruptionbudgets";
const OURS = "drover-dns";

/** kubeadm's CoreDNS tolerates these. */
const TOLERATED = ["node-role.kubernetes.io/control-plane", "CriticalAddonsOnly"];

async function dnsPods(plane: ControlPlane): Promise<Pod[]> {
  const pods = await listOf<Pod>(plane, `${PODS}?labelSelector=k8s-app%3Dkube-dns`);
  return pods.filter(
    ({ metadata, status }) =>
      !metadata.deletionTimestamp && ["Pending", "Running"].includes(status?.phase ?? ""),
  );
}

function hasNodeForDns(plane: ControlPlane, besides?: string): Promise<boolean> {
  const takesDns = ({ spec }: LiveNode): boolean =>
    !spec?.unschedulable &&
    (spec?.taints ?? []).every(({ key, effect }) => effect === "PreferNoSchedule" || TOLERATED.includes(key));
  const fits = (node: LiveNode): boolean => node.metadata.name !== besides && isReady(node) && takesDns(node);
  return anyOf(plane, "/api/v1/nodes?limit=10", fits);
}

/**
 * Has CoreDNS's pods evicted one at a time. drover's budget gives way to one of the user's, since a pod with two can't be
 * evicted at all. It also gives way where a pod would have nowhere to go, so a drain calls this once its node is cordoned.
 */
export async function keepDnsBudget(plane: ControlPlane): Promise<void> {
  const [pods, budgets] = await Promise.all([dnsPods(plane), listOf<Budget>(plane, BUDGETS)]);
  const theirs = budgets.filter(({ metadata }) => metadata.name !== OURS);
  const isWanted =
    pods.length > 0 &&
    pods.every((pod) => budgetsOf(pod, theirs).length === 0) &&
    (await hasNodeForDns(plane));
  const isThere = theirs.length < budgets.length;
  if (isWanted === isThere) return;
  const budget = {
    metadata: { name: OURS },
    spec: {
      selector: { matchLabels: { "k8s-app": "kube-dns" } },
      maxUnavailable: 1,
      unhealthyPodEvictionPolicy: "AlwaysAllow",
    },
  };
  // Another drain of the same wave may have been quicker.
  if (isWanted) await plane.send("POST", BUDGETS, budget, 409);
  else await plane.send("DELETE", `${BUDGETS}/${OURS}`, undefined, 404);
}

/**
 * Has CoreDNS's pods on nodes that are down made again elsewhere. Kubernetes does that only after five minutes, and until
 * then they use up the budget, so that no other node with such a pod can be drained.
 */
export async function moveStrandedDns(plane: ControlPlane): Promise<void> {
  for (const pod of await dnsPods(plane)) {
    const node = pod.spec?.nodeName;
    if (!isReady(pod) && node && !isReady(await plane.node(node)))
      await plane.send("DELETE", `${PODS}/${pod.metadata.name}`, undefined, 404);
  }
}

/** CoreDNS's pods keep apart where they can, but in a new cluster all of them take the first node that is Ready. */
export async function spreadDns(plane: ControlPlane): Promise<void> {
  const [first, ...others] = await dnsPods(plane);
  const node = first?.spec?.nodeName;
  const crowded = others.filter(({ spec }) => node && spec?.nodeName === node);
  if (crowded.length > 0 && (await hasNodeForDns(plane, node)))
    for (const { metadata } of crowded)
      await plane.send("DELETE", `${PODS}/${metadata.name}`, undefined, 404);
  await keepDnsBudget(plane);
}
