import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { draftOf, writeAtomically } from "../files/atomic.js";
import { privateFolder } from "../files/private-folder.js";
import { FORMAT, type NodeRecord, type NodeRef, type Roster } from "../model/roster.js";
import type { Role, Spec } from "../model/spec.js";
import type { Contact } from "../model/steps.js";
import { idleWork, type NodeWork } from "../model/work.js";
import { sweepAfterExit } from "./sweeper.js";

/**
 * What this run knows, handed from the program to its commands beside the state. Stored in every
 * command, it would make each new master or drain setting a diff on all nodes, and a stored delete
 * would still see yesterday's. It holds no login.
 */
export interface Briefing {
  contact: Contact;
  spec: Spec;
  roster: Roster;
  /** Nodes that leave for good. */
  leaving: NodeRef[];
  /** What the plan has for each node. */
  work: NodeWork[];
  /** Nodes whose template is missing, so that their VM could not be made again. */
  uncloneable: string[];
  /** Nodes that this run adds to the cluster, or that a failed run was adding. */
  newcomers: string[];
  /** The one master that may initialise the cluster. Set only with no identity, or for a restore. */
  firstMaster?: string;
  /** The cluster has been whole once. */
  settled: boolean;
  /** `kubeProxy` as the last run had it. */
  formerKubeProxy: Spec["kubeProxy"];
  /** A pod network comes before any add-on of this run. Without one no Node is Ready. */
  hasPodNetwork: boolean;
  /** The roles whose turn comes before an edit of the pod network. That edit may be its cure, so they don't wait for it. */
  beforeNetworkEdit: Role[];
  /** Path of the opened backup that this run restores. */
  restore?: string;
}

function pathOf(run: string): string {
  return join(privateFolder(), `${run}.json`);
}

type Stored = Partial<Briefing> & { format: number; pid: number };

function write(run: string, content: Partial<Briefing>): void {
  writeAtomically(pathOf(run), JSON.stringify({ format: FORMAT, pid: process.pid, ...content }));
}

function read(run: string): Stored | undefined {
  try {
    const stored: Stored = JSON.parse(readFileSync(pathOf(run), "utf8"));
    return stored.format === FORMAT ? stored : undefined;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "ENOENT") return undefined;
    throw error;
  }
}

/**
 * Cuts down the briefing that the program `pid` wrote. Deletes may run after that has ended, and need only
 * the contact. The rest holds the stack's decrypted settings.
 */
export function keepOnlyContact(run: string, pid: number): void {
  const stored = read(run);
  try {
    if (stored?.pid === pid && stored.spec && stored.contact)
      write(run, { contact: { ...stored.contact, leaving: [] } });
  } catch {
    // On a full disk the contact goes too. A delete then uses the one that it has stored.
    rmSync(pathOf(run));
  }
  rmSync(draftOf(pathOf(run), pid), { force: true });
}

export function writeBriefing(run: string, briefing: Briefing): void {
  // The engine starts its last deletes as soon as the program has ended, and they must find the contact alone.
  process.once("exit", () => keepOnlyContact(run, process.pid));
  sweepAfterExit({ kind: "briefing", run, pid: process.pid });
  write(run, briefing);
}

/** All of it while the program runs, and only the contact after. */
export function readBriefing(run: string): Partial<Briefing> {
  return read(run) ?? {};
}

export function isWhole(briefing: Partial<Briefing>): briefing is Briefing {
  return briefing.spec !== undefined;
}

export function recordOf({ roster }: Briefing, name: string): NodeRecord {
  const record = roster.nodes.find((node) => node.name === name);
  if (!record) throw new Error(`The briefing's roster lacks ${name}`);
  return record;
}

export function workOf({ work }: Briefing, name: string): NodeWork {
  return work.find(({ node }) => node === name) ?? idleWork(name);
}

/** The workers that this run drains in the waves after that node's. */
export function dueAfter(briefing: Briefing, name: string): string[] {
  const { roster, leaving, work } = briefing;
  const workers = new Set(
    [...roster.nodes, ...leaving].flatMap((node) => (node.role === "worker" ? node.name : [])),
  );
  const { wave } = workOf(briefing, name);
  return work.flatMap((each) => (each.before && each.wave > wave && workers.has(each.node) ? each.node : []));
}

export function notDrained({ work }: Briefing): string[] {
  return work.flatMap(({ node, before }) => (before ? [] : node));
}

/** Whether no node has had a VM yet. */
export function isFirstRun({ work, contact }: Briefing): boolean {
  return !contact.identity && work.every(({ vm }) => vm === "clone");
}

/** How many masters the cluster has, less the newcomers. */
export function mastersBefore({ roster, newcomers }: Briefing): number {
  return roster.nodes.filter(({ name, role }) => role === "master" && !newcomers.includes(name)).length;
}
