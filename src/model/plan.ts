import type { NodeRecord, Roster } from "./roster.js";
import type { ClusterSight, GoneObject } from "./sight.js";
import type { Spec } from "./spec.js";
import type { NodeWork } from "./work.js";

export type Action = "create" | "update" | "restart" | "replace" | "delete";
export type Risk = "low" | "medium" | "high";

/** From the mildest to the gravest. */
export const GRAVITY: readonly Action[] = ["update", "restart", "create", "replace", "delete"];
export const RISKS: readonly Risk[] = ["low", "medium", "high"];

export function highestRisk(risks: Risk[]): Risk | undefined {
  return RISKS.findLast((risk) => risks.includes(risk));
}

/** What happens to one node: the gravest action, with every reason. */
export interface Change {
  node: string;
  action: Action;
  risk: Risk;
  reason: string;
  /** Before and after, by config key. */
  values?: Record<string, { before?: string; after?: string }>;
}

/** An edited setting that no change to a node tells of. */
export interface Edit {
  key: string;
  reason: string;
  risk: Risk;
}

/** What `drover watch` asks for, on top of the config that was last applied. */
export interface WatchRequest {
  /** How many runs the stack had when this was decided. After another, it is refused. */
  runs: number;
  /** An ISO time. */
  at: string;
  /** By autoscaled group: its new count, and the names of nodes that go first. */
  groups: Record<string, { count: number; drop: string[] }>;
  replace: string[];
  renew: boolean;
  /** The time of the request whose renewal this one goes on with. */
  renewAt?: string;
}

/** What has been looked up for a plan. `drover plan` has only `addonFiles`. */
export interface Observed {
  /** Today's id of each template that could be looked up, by name. */
  templates?: Record<string, string>;
  /** Nodes whose VM is in the state, and was looked for in vCenter in vain. */
  gone?: string[];
  /** The engine refreshes before this run, and so drops a VM that is gone from the state itself. */
  refreshing?: boolean;
  /** The living cluster, if its API has answered. */
  sight?: ClusterSight;
  /** A digest of each add-on's files, by its name. */
  addonFiles?: Record<string, string>;
}

/** All that a plan is told besides the config and what earlier runs have left. */
export interface Facts extends Observed {
  /** A restore replaces every master and registers every node again. */
  restore?: boolean;
  watchRequest?: WatchRequest;
  /** Autoscaled groups that go back to their `count`. */
  recount?: string[];
  /** The config of the last run that finished. */
  applied?: Spec;
  /** The digests of values with a secret, which the roster names by their place in this list. */
  ledger?: string[];
  /** A date such as 2027-01-31. */
  today?: string;
}

/** A node that keeps something older than what a new node would get. */
export interface Behind {
  node: string;
  /** The "on roll" settings that differ, or with `until` the parts that this release would write differently. */
  keys: string[];
  /** Left out: until it is rolled. */
  until?: "restart";
}

export interface Plan {
  /** The cluster as it will be. */
  roster: Roster;
  /** What the run does, for each node of `roster` and of `leaving`. */
  work: NodeWork[];
  /** That work as a reviewer reads it. A node with none is not listed. */
  changes: Change[];
  edits: Edit[];
  /** Nodes of the previous roster that leave for good in this run, abandoned ones included. */
  leaving: NodeRecord[];
  /** The spare nodes, which go in the next run. The engine can't make and delete a VM in one. */
  secondRun?: Change[];
  behind: Behind[];
  warnings: string[];
  /** It starts the cluster anew from a backup. */
  restores?: true;
  /** Nodes whose VM is gone, and which the state must forget before the run. */
  vanished?: string[];
  /** The state must forget these too, so that the engine makes them again. */
  goneObjects?: GoneObject[];
  /** A digest of what the add-ons' files held when the program read them. */
  addonFiles?: string;
}
