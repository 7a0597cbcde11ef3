import type { Part, RestartPart } from "./parts.js";
import type { WatchRequest } from "./plan.js";
import type { Roster } from "./roster.js";
import type { Requests, Spec } from "./spec.js";
import type { Begun } from "./work.js";

/** How far earlier runs have got with one node. */
export interface NodeHistory {
  /** The state has a VM for it. */
  hasVm: boolean;
  /** The last step that its present VM has been through. With `bootstrap: none`, trust makes it a member. */
  stage: "cloned" | "trusted" | "member";
  /** The last step that this VM or an earlier one of the node has been through. */
  furthest: NodeHistory["stage"];
  /** A run that failed cloned its present VM, which has never been a member. */
  halfMade: boolean;
  /** That run ended without first contact. A VM boots for the first time only once, so a second try may not help. */
  failedContact: boolean;
  begun?: Begun;
  /** What its steps last reported as left over. */
  putOff: Part[];
  behind: RestartPart[];
}

/** What earlier runs have done to a cluster, as far as a plan needs to know. */
export interface History {
  /** What is done. It holds nothing that a failed run only meant to do. */
  roster?: Roster;
  nodes: ReadonlyMap<string, NodeHistory>;
  /** The config of the last run that finished. */
  applied?: Spec;
  /** The config of the last run, whether or not it finished. */
  spec?: Spec;
  /** The cluster has been whole once. */
  settled: boolean;
  /** The last run got as far as its deletes. */
  finished: boolean;
  /** If it did not: the requests that it set out to act on, and what of that was `drover watch`'s and is still to do. */
  unfinished?: { requests: Requests; watchRequest?: WatchRequest };
  /** What the operator must know of how the state was read. */
  warnings: string[];
}

export const SERVING: NodeHistory = {
  hasVm: true,
  stage: "member",
  furthest: "member",
  halfMade: false,
  failedContact: false,
  putOff: [],
  behind: [],
};

/** The history of a cluster that is all that its roster says. */
export function historyOf(roster: Roster | undefined): History {
  const nodes = new Map(roster?.nodes.map(({ name }) => [name, SERVING]));
  return { roster, nodes, settled: nodes.size > 0, finished: true, warnings: [] };
}
