import { lstatSync, mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { tmpdir, userInfo } from "node:os";
import { join } from "node:path";
import { OperationError } from "../model/errors.js";
import { FORMAT, type NodeRef, type Roster } from "../model/roster.js";
import type { Spec } from "../model/spec.js";
import type { Contact } from "./input.js";

/**
 * What this run knows, handed from the program to its commands beside the state. Stored in every
 * command, it would make each new master or drain setting a diff on all nodes, and a stored delete
 * would still see yesterday's. It holds no login.
 */
export interface Briefing {
  contact: Contact;
  spec: Spec;
  roster: Roster;
  departing: NodeRef[];
  /** Nodes that go, or whose VM is replaced, in this run. */
  doomed: string[];
  /** Nodes that have never had a VM. */
  unborn: string[];
  /** Nodes whose template is missing, so that their VM could not be made again. */
  uncloneable: string[];
  /** The one master that may initialise the cluster. Set only with no identity, or for a restore. */
  founder?: string;
  /** The cluster has been whole once. */
  settled: boolean;
  /** The stack installs a pod network, without which no Node is Ready. */
  hasPodNetwork: boolean;
  /** Path of the opened backup that this run restores. */
  restore?: string;
}

function pathOf(run: string): string {
  const { uid } = userInfo();
  const folder = join(tmpdir(), `drover-${uid}`);
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  const stat = lstatSync(folder);
  if (!stat.isDirectory() || stat.uid !== uid || (stat.mode & 0o077) !== 0) {
    throw new OperationError(`${folder} is not a private folder of yours. Remove it, or set TMPDIR.`);
  }
  return join(folder, `${run}.json`);
}

export function writeBriefing(run: string, briefing: Briefing): void {
  const path = pathOf(run);
  writeFileSync(`${path}.new`, JSON.stringify({ format: FORMAT, ...briefing }), { mode: 0o600 });
  renameSync(`${path}.new`, path);
}

export function readBriefing(run: string): Briefing | undefined {
  try {
    const { format, ...briefing } = JSON.parse(readFileSync(pathOf(run), "utf8"));
    return format === FORMAT ? briefing : undefined;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "ENOENT") return undefined;
    throw error;
  }
}
