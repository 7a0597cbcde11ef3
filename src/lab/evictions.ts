import type { StatsFs } from "node:fs";

/** What the demo's six guests write. */
const CLUSTER_GIB = 6;
/** What each further version of Kubernetes adds, as the guests keep the old programs and images. */
const VERSION_GIB = 1.5;
/** Kubelets keep their images on this machine's disk, and evict every pod once less than this share of it is free. */
const EVICTION_SHARE = 0.15;

/** How many GiB must be freed on a disk, so that a cluster in the lab keeps its pods. */
export function gibToFree(
  { bavail, blocks, bsize }: Pick<StatsFs, "bavail" | "blocks" | "bsize">,
  furtherVersions: number,
): number {
  const spare = ((bavail - EVICTION_SHARE * blocks) * bsize) / 2 ** 30;
  return Math.max(0, Math.ceil(CLUSTER_GIB + VERSION_GIB * furtherVersions - spare));
}
