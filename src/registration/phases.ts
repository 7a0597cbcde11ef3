import type { RestartPart } from "../model/parts.js";
import type { Role } from "../model/spec.js";
import type { NodeWork } from "../model/work.js";

/** The plan's work for a node, and what its step has seen so far. Phases ask it, and actions keep it up to date. */
export interface Situation {
  work: NodeWork;
  role: Role;
  /** False with `bootstrap: none`. */
  hasKubernetes: boolean;
  /** The stack file has `backups`. */
  hasBackups: boolean;
  /** drover signs serving certificates for it. */
  needsServing: boolean;
  loggedIn: boolean;
  /** drover has never logged in to this VM before. */
  isFirstContact: boolean;
  /** Its marks say that it has joined, and a master is still a member of etcd. */
  hasJoined: boolean;
  /** It joined in this very step. */
  justJoined: boolean;
  /** There is no cluster to join, and this is the master that starts it. */
  initialises: boolean;
  /** The parts that its marks do not show as today's settings would have them. */
  readonly due: RestartPart[];
  /** Those of them that something has begun to change, or without which an edit has no effect. */
  readonly unfinished: RestartPart[];
  /** The API has a Node of its name. Taken as true while the API is down. */
  hasNode: boolean;
  /** drover has left it cordoned, or it is a master whose API server is not ready. */
  outOfService: boolean;
  /** Some master's API server is ready. */
  apiServes: boolean;
  /** Other masters have yet to join etcd again, and until then a restart of this one would take the API down. */
  awaitsMasters: boolean;
  /** It answers neither SSH nor the API server. */
  isDead: boolean;
  readonly controlPlaneExpired: boolean;
  readonly kubeletExpired: boolean;
}

export interface LifePhase<Action extends string> {
  run: Action;
  /** Left out: always. */
  when?: (situation: Situation) => boolean;
  /** Run with the error if this phase fails. The error is thrown on all the same. */
  onFailure?: Action;
}

/** What a list of phases needs done. An action decides nothing. */
export type Actions<List extends readonly LifePhase<string>[]> = Record<
  List[number]["run"],
  (error?: unknown) => Promise<unknown>
>;

/** Before a step has looked at anything. */
export function situationOf(work: NodeWork, role: Role, hasKubernetes = true): Situation {
  return {
    work,
    role,
    hasKubernetes,
    hasBackups: false,
    needsServing: false,
    loggedIn: false,
    isFirstContact: false,
    hasJoined: false,
    justJoined: false,
    initialises: false,
    due: [],
    unfinished: [],
    hasNode: true,
    outOfService: false,
    apiServes: false,
    awaitsMasters: false,
    isDead: false,
    controlPlaneExpired: false,
    kubeletExpired: false,
  };
}

export function phases<const Action extends string>(...list: LifePhase<Action>[]): LifePhase<Action>[] {
  return list;
}

/** The same phases, each of which runs only if `condition` holds too. */
export function onlyIf<Each extends LifePhase<string>>(
  condition: (situation: Situation) => boolean,
  list: Each[],
): Each[] {
  return list.map((phase) => ({
    ...phase,
    when: (situation: Situation) => condition(situation) && (phase.when?.(situation) ?? true),
  }));
}

export async function runPhases<List extends readonly LifePhase<string>[]>(
  list: List,
  situation: Situation,
  actions: NoInfer<Actions<List>>,
): Promise<void> {
  for (const { run, when, onFailure } of list as readonly LifePhase<List[number]["run"]>[]) {
    if (when && !when(situation)) continue;
    try {
      await actions[run]();
    } catch (error) {
      if (onFailure) await actions[onFailure](error);
      throw error;
    }
  }
}
