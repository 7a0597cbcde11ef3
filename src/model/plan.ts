import type { NodeRecord, Roster } from "./roster.js";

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

/** What `drover watch` asks for, on top of the config that was last applied. */
export interface Wishes {
  /** How many runs the stack had when this was decided. After another, it is refused. */
  runs: number;
  /** An ISO time. */
  at: string;
  /** By autoscaled group: its new count, and the names of nodes that go first. */
  groups: Record<string, { count: number; drop: string[] }>;
  replace: string[];
  renew: boolean;
}

/** What only a live run knows. `drover plan` goes without. */
export interface Facts {
  /** Today's id of each template that could be looked up, by name. */
  templates?: Record<string, string>;
  /** A restore replaces every master and registers every node again. */
  restore?: boolean;
  wishes?: Wishes;
  /** The masters hold no data yet, so even the only one may be replaced. */
  neverInitialised?: boolean;
}

export interface Plan {
  roster: Roster;
  changes: Change[];
  /** Nodes of the previous roster that go in this run, abandoned ones included. */
  departing: NodeRecord[];
  /** Nodes that keep older "on roll" settings, with the keys that differ. */
  behind: { node: string; keys: string[] }[];
  warnings: string[];
  /** Nodes whose VM is in the state and not in vCenter. Only a preview of drover's own looks for them. */
  vanished?: string[];
}
