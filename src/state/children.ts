/** Which of a stack's resources are one Cluster's own children. */
import type { ClusterRecord } from "../model/roster.js";
import type { ClusterRef } from "../model/verdict.js";
import { CLUSTER_TYPE, childName } from "./names.js";
import { type StoredResource, splitUrn } from "./resources.js";

/** A run that renamed a Cluster and then failed may have left it under both names. The later record counts. */
export function clustersIn(resources: StoredResource[]): StoredResource[] {
  const recorded = resources.filter(({ type, outputs }) => type === CLUSTER_TYPE && outputs?.record);
  const isOutdated = ({ outputs: own }: StoredResource): boolean =>
    recorded.some(
      ({ outputs }) => outputs?.principal === own?.principal && Number(outputs?.runs) > Number(own?.runs),
    );
  return recorded.filter((each) => !isOutdated(each));
}

/** What its children's names start with. They keep that when the Cluster is renamed. */
export function prefixOf({ urn, outputs }: StoredResource): string {
  return typeof outputs?.prefix === "string" ? outputs.prefix : childName(splitUrn(urn).name, "");
}

export function refOf(cluster: StoredResource): ClusterRef {
  const { principal, record } = cluster.outputs as { principal: string; record: ClusterRecord };
  return {
    resource: splitUrn(cluster.urn).name,
    name: record.fixed.name,
    principal,
    prefix: prefixOf(cluster),
  };
}

/**
 * Each with its name less the prefix. A URN tells only the types of a resource's parents, so among Clusters of the same
 * parents the longest prefix has it. A run that moved a Cluster and then failed has left some children under its old parents.
 */
export function childrenOfCluster(
  cluster: StoredResource,
  clusters: StoredResource[],
  resources: StoredResource[],
): (StoredResource & { name: string })[] {
  const byLength = clusters.toSorted((a, b) => prefixOf(b).length - prefixOf(a).length);
  return resources.flatMap((resource) => {
    const { chain, name } = splitUrn(resource.urn);
    const parents = chain.slice(0, -`$${resource.type}`.length);
    if (!parents.endsWith(cluster.type)) return [];
    const claimants = byLength.filter((each) => name.startsWith(prefixOf(each)));
    const owner = claimants.find(({ urn }) => splitUrn(urn).chain === parents) ?? claimants[0];
    return owner === cluster ? { ...resource, name: name.slice(prefixOf(cluster).length) } : [];
  });
}
