import type { NodeRecord, Roster } from "./roster.js";
import type { Spec } from "./spec.js";

export type Action = "create" | "update" | "restart" | "replace" | "delete";
export type Risk = "low" | "medium" | "high";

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
}

/** What is known besides config and roster. `drover plan` has only `addonFiles`. */
export interface Facts {
  /** Today's id of each template that could be looked up, by name. */
  templates?: Record<string, string>;
  /** A restore replaces every master and registers every node again. */
  restore?: boolean;
  watchRequest?: WatchRequest;
  /** The masters hold no data yet, so even the only one may be replaced. */
  neverInitialised?: boolean;
  /** The config of the last run. */
  applied?: Spec;
  /** The digests of values with a secret, which the roster names by their place in this list. */
  ledger?: string[];
  /** A digest of each add-on's files, by its name. */
  addonFiles?: Record<string, string>;
}

export interface Plan {
  roster: Roster;
  changes: Change[];
  edits: Edit[];
  /** Nodes of the previous roster that go in this run, abandoned ones included. */
  departing: NodeRecord[];
  /** Nodes that keep older "on roll" settings, with the keys that differ. */
  behind: { node: string; keys: string[] }[];
  warnings: string[];
  /** Nodes whose VM is in the state and not in vCenter. Only a preview of drover's own looks for them. */
  vanished?: string[];
  /** A digest of what the add-ons' files held when the program read them. */
  addonFiles?: string;
}
