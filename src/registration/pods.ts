import { type ApiReader, listOf } from "../clients/kubernetes/reader.js";

export interface Metadata {
  name: string;
  namespace: string;
  labels?: Record<string, string>;
  annotations?: Record<string, string>;
  ownerReferences?: { kind: string; controller?: boolean }[];
  deletionTimestamp?: string;
  finalizers?: string[];
}

interface PodVolume {
  name: string;
  persistentVolumeClaim?: { claimName: string };
  ephemeral?: object;
  hostPath?: { path: string };
}

interface ContainerStatus {
  ready: boolean;
  containerID?: string;
  state?: { waiting?: { reason?: string }; terminated?: { exitCode: number } };
}

export interface Pod {
  metadata: Metadata;
  spec?: { nodeName?: string; volumes?: PodVolume[] };
  status?: {
    phase?: string;
    conditions?: { type: string; status: string; message?: string; lastTransitionTime?: string }[];
    containerStatuses?: ContainerStatus[];
    initContainerStatuses?: ContainerStatus[];
  };
}

export function podsOn(api: ApiReader, node: string): Promise<Pod[]> {
  return listOf(api, `/api/v1/pods?fieldSelector=spec.nodeName%3D${node}`);
}

/** A drain leaves the pods of DaemonSets and static pods where they are. */
export function staysOnNode({ metadata }: Pod): boolean {
  return Boolean(
    metadata.ownerReferences?.some(({ kind }) => kind === "DaemonSet") ||
      metadata.annotations?.["kubernetes.io/config.mirror"],
  );
}

/** By the cluster autoscaler's convention, a pod's owner says with this that it may be lost. */
export const SAFE_TO_EVICT = "cluster-autoscaler.kubernetes.io/safe-to-evict";

/** Whether the pod still has work to do, nothing would make it again once it is deleted, and its owner minds. */
export function isIrreplaceable(pod: Pod): boolean {
  const { ownerReferences = [], deletionTimestamp, annotations } = pod.metadata;
  if (annotations?.[SAFE_TO_EVICT] === "true") return false;
  const isOver = deletionTimestamp !== undefined || ["Succeeded", "Failed"].includes(pod.status?.phase ?? "");
  return !isOver && !staysOnNode(pod) && !ownerReferences.some(({ controller }) => controller);
}

/** The claims that a pod mounts, each as `namespace/name`. */
export function claimsOf({ metadata, spec }: Pod): string[] {
  return (spec?.volumes ?? []).flatMap(({ persistentVolumeClaim: claim }) =>
    claim ? [`${metadata.namespace}/${claim.claimName}`] : [],
  );
}

/** The claims that were made for this pod alone, and are deleted with it. */
export function scratchClaimsOf({ metadata, spec }: Pod): string[] {
  return (spec?.volumes ?? []).flatMap(({ name, ephemeral }) =>
    ephemeral ? [`${metadata.namespace}/${metadata.name}-${name}`] : [],
  );
}
