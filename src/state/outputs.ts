/** What the Cluster and its Nodes store as a run begins. attempt.ts writes it, and previous.ts reads it. */
import type { NodeHistory } from "../model/history.js";
import type { WatchRequest } from "../model/plan.js";
import type { ClusterRecord, NodeRecord } from "../model/roster.js";
import type { Spec } from "../model/spec.js";
import type { NodeStep } from "../model/steps.js";
import type { NodeWork } from "../model/work.js";

export interface Attempt extends Pick<NodeHistory, "halfMade"> {
  run: number;
  work: NodeWork;
  /** The work is done once each of these has this run's revision. */
  steps: NodeStep[];
  /** The node as it was. A new one has none. */
  before?: NodeRecord;
  /** Set by the recovery of a run that was killed, and so says nothing against the VM that it cloned. */
  killed?: boolean;
}

export interface StoredNodeOutputs {
  format: number;
  /** The node as the run means it to be. */
  record: NodeRecord;
  /** That of an earlier run, or none, if the run has no work for its commands. */
  attempt?: Attempt;
}

export interface StoredClusterOutputs {
  format: number;
  /** How many runs have started. */
  runs: number;
  /** The cluster as the run means it to be, and as it was. */
  record: ClusterRecord;
  before?: ClusterRecord;
  /** The run's config, and that of the last run that finished if it was another. Both are secrets. */
  spec: Spec;
  applied?: Spec;
  /** No node that takes turns is touched before the prepare command has succeeded. */
  prepares: boolean;
  /**
   * The nodes whose attempt was not done as the run began. Any other attempt of an earlier run is spent, though a Node may still
   * hold it. Once the engine has deleted or replaced that node's resources, it would look as if it had failed.
   */
  unfinishedNodes?: string[];
  /** The run is a restore. */
  restores?: boolean;
  /** The number of the last earlier run whose restore got too far to be withdrawn. */
  restoredIn?: number;
  watchRequest?: WatchRequest;
}
