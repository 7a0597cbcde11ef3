import type { NodeRecord, Roster } from "../../model/roster.js";
import type { Spec } from "../../model/spec.js";
import type { Expiry } from "../live/look.js";
import type { Snapshot } from "./snapshot.js";

/** What a group's rules say. */
export interface Answers {
  /** One for each rule that gives a count; undefined where its query failed or was empty. */
  counts: (number | undefined)[];
  /** Names, FQDNs or addresses; undefined where any of the queries failed. */
  drop: string[] | undefined;
}

/** All that a decision rests on. What could not be learnt is left out, and nothing stands in for it. */
export interface WatchSituation {
  /** In seconds. */
  now: number;
  /** The config that was last applied. */
  spec: Spec;
  roster: Roster;
  /** Nodes that an unfinished run was adding or replacing. */
  underway: string[];
  snapshot?: Snapshot;
  /** By group. */
  answers: Record<string, Answers>;
  /** The earliest expiry of each kind of certificate, over all nodes and the stack's kubeconfig. */
  expiry?: Expiry;
}

export type Decision = { reason: string } & (
  | { action: "scale"; group: string; from: number; to: number; drop: string[] }
  | { action: "repair"; node: string }
  | { action: "renew" }
  | { action: "resume" }
);

export interface Verdict {
  decisions: Decision[];
  /** Why something that might be expected is not done. */
  notes: string[];
}

/** Since when, in seconds, each condition has been seen without a break. */
export type Memory = ReadonlyMap<string, number>;

/** Times conditions across rounds. One that a round does not report starts again from nothing. */
export class Stopwatch {
  readonly next = new Map<string, number>();

  constructor(
    private readonly memory: Memory,
    private readonly now: number,
  ) {}

  /** How long this node's present VM has been in that condition. */
  seconds(condition: string, { serial, generation }: NodeRecord): number {
    const key = `${condition} ${serial}.${generation}`;
    const since = this.memory.get(key) ?? this.now;
    this.next.set(key, since);
    return this.now - since;
  }
}
