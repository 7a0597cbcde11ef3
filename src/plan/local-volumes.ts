/** Which of a cluster's persistent volumes keep their data on one node's own disks. */

export interface Requirement {
  key: string;
  operator: string;
  values?: string[];
}

interface Term {
  matchExpressions?: Requirement[];
  matchFields?: Requirement[];
}

/** A PersistentVolume, as far as drover reads it. */
export interface Volume {
  metadata: { name: string };
  spec: {
    accessModes?: string[];
    claimRef?: { namespace: string; name: string };
    persistentVolumeReclaimPolicy?: string;
    local?: object;
    hostPath?: object;
    volumeMode?: string;
    nodeAffinity?: { required?: { nodeSelectorTerms: Term[] } };
  };
  status?: { phase?: string };
}

export interface LabelledNode {
  name: string;
  labels: Record<string, string>;
}

export function meets({ key, operator, values = [] }: Requirement, labels: Record<string, string>): boolean {
  const value = labels[key];
  if (operator === "Gt") return Number(value) > Number(values[0]);
  if (operator === "Lt") return Number(value) < Number(values[0]);
  const found = value !== undefined && (!operator.endsWith("In") || values.includes(value));
  return operator.includes("Not") ? !found : found;
}

/** As `namespace/name`. */
export function claimOf({ spec: { claimRef } }: Volume): string | undefined {
  return claimRef && `${claimRef.namespace}/${claimRef.name}`;
}

function isPinned({ spec }: Volume, { name, labels }: LabelledNode): boolean {
  const terms = spec.nodeAffinity?.required?.nodeSelectorTerms ?? [];
  return terms.some(({ matchExpressions = [], matchFields = [] }) => {
    // A storage driver that keeps data on nodes names them under a label of its own. A zone is no such pin.
    const namesIt = [...matchExpressions, ...matchFields].some(
      ({ operator, values }) => operator === "In" && values?.includes(name),
    );
    const selectsIt =
      matchExpressions.every((each) => meets(each, labels)) &&
      matchFields.every((each) => meets(each, { "metadata.name": name }));
    return namesIt || (selectsIt && Boolean(spec.local ?? spec.hostPath));
  });
}

/**
 * Names the data that would go with the node's VM: each bound claim, and each volume that was retained
 * when its claim was deleted. `mounted` are the claims of the node's pods, each as `namespace/name`. They
 * show where a hostPath volume with no affinity has its data.
 */
export function pinnedClaims(volumes: Volume[], node: LabelledNode, mounted: string[] = []): string[] {
  return volumes.flatMap((volume) => {
    const { metadata, spec, status } = volume;
    const claim = claimOf(volume);
    if (!claim) return [];
    if (!isPinned(volume, node) && !(spec.hostPath && mounted.includes(claim))) return [];
    if (status?.phase === "Bound") return [`the claim ${claim} (volume ${metadata.name})`];
    const isRetained = status?.phase === "Released" && spec.persistentVolumeReclaimPolicy === "Retain";
    return isRetained ? [`the volume ${metadata.name} (retained from the claim ${claim})`] : [];
  });
}
