/** Which of a stack's Clusters an operation works on. */
import type { ClusterRef } from "../model/verdict.js";
import { DEFAULT_NAME } from "../state/names.js";
import { RefusedError } from "./errors.js";

/** `wanted` is a cluster's name, its resource name or its principal. Undefined if that does not single one out. */
export function choose<Ref extends ClusterRef>(clusters: Ref[], wanted: string | undefined): Ref | undefined {
  if (wanted === undefined && clusters.length === 1) return clusters[0];
  const keys = wanted === undefined ? (["resource"] as const) : (["resource", "name", "principal"] as const);
  const matches = keys.map((key) => clusters.filter((each) => each[key] === (wanted ?? DEFAULT_NAME)));
  return matches.find(({ length }) => length === 1)?.[0];
}

/** The refusal for when `choose` has found none among some. */
export function noChoice(clusters: ClusterRef[], wanted: string | undefined): RefusedError {
  const names = clusters.map(({ resource }) => resource).sort();
  return new RefusedError(
    wanted === undefined ? "the stack has several clusters" : `the stack has no cluster ${wanted}`,
    `Name one with --cluster: ${names.join(", ")}.`,
  );
}
