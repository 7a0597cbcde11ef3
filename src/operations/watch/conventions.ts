// What Kubernetes' cluster autoscaler documents as keeping a node. Its names are used, since charts already set them.
import type { V1Node, V1Pod, V1PodDisruptionBudget, V1Volume } from "@kubernetes/client-node";
import { SAFE_TO_EVICT } from "../../registration/pods.js";

const SAFE_VOLUMES = "cluster-autoscaler.kubernetes.io/safe-to-evict-local-volumes";
const SCALE_DOWN_DISABLED = "cluster-autoscaler.kubernetes.io/scale-down-disabled";

export function isScaleDownDisabled({ metadata }: V1Node): boolean {
  return metadata?.annotations?.[SCALE_DOWN_DISABLED] === "true";
}

export function isSafeToEvict({ metadata }: V1Pod): boolean {
  return metadata?.annotations?.[SAFE_TO_EVICT] === "true";
}

export function controllerOf({ metadata }: V1Pod): string | undefined {
  return metadata?.ownerReferences?.find(({ controller }) => controller)?.kind;
}

function isLocal({ hostPath, emptyDir }: V1Volume): boolean {
  return hostPath !== undefined || (emptyDir !== undefined && emptyDir.medium !== "Memory");
}

/** Why a pod must not be evicted for a scale-down, in words that follow its name. `budgets` are those that cover it. */
export function objectionOf(pod: V1Pod, budgets: V1PodDisruptionBudget[]): string | undefined {
  const { namespace, annotations = {} } = pod.metadata ?? {};
  // The API refuses to evict a pod that has several budgets, whatever they allow.
  if (budgets.length > 1) return "has more than one disruption budget";
  if (budgets.some(({ status }) => !status?.disruptionsAllowed))
    return "has a budget that allows no disruption";
  if (isSafeToEvict(pod)) return undefined;
  if (annotations[SAFE_TO_EVICT] === "false") return "is marked as not safe to evict";
  if (controllerOf(pod) === undefined) return "has no controller";
  if (namespace === "kube-system" && budgets.length === 0) return "is a system pod with no disruption budget";
  const safe = annotations[SAFE_VOLUMES]?.split(",") ?? [];
  const local = pod.spec?.volumes?.find((volume) => isLocal(volume) && !safe.includes(volume.name));
  return local && `has the local storage ${local.name}`;
}
