import { existsSync, readFileSync } from "node:fs";
import type { JournalEntry } from "../../src/lab/plugins/vsphere/records.js";
import { parseRoster } from "../../src/state/roster.js";

/** One thing that the engine did, or would do, to a resource. */
export interface EngineStep {
  /** same, create, update, replace, delete, refresh, and the halves of a replacement. */
  op: string;
  type: string;
  name: string;
  urn: string;
  diffs: string[];
}

export interface Run {
  exitCode: number;
  stdout: string;
  /** Both streams. */
  output: string;
  steps: EngineStep[];
  /** The steps that create, update, replace or delete, as sorted lines: `update VirtualMachine dev-w01`. */
  changes: string[];
  /** What the stand-ins noted during this run. */
  journal: JournalEntry[];
  /** What they finished, in order and without look-ups: `clone dev-m01`, `registration dev-m01`, `members`. */
  done: string[];
}

export function readSteps(eventLog: string): EngineStep[] {
  const lines = existsSync(eventLog) ? readFileSync(eventLog, "utf8").split("\n").slice(0, -1) : [];
  return lines
    .flatMap((line) => JSON.parse(line).resourcePreEvent?.metadata ?? [])
    .map(({ op, type, urn, diffs }) => ({ op, type, urn, name: urn.split("::").at(-1), diffs: diffs ?? [] }));
}

export function changesOf(steps: EngineStep[]): string[] {
  return steps
    .filter(({ op }) => ["create", "update", "replace", "delete"].includes(op))
    .filter(({ type, name }) => !(type.startsWith("pulumi:providers:") && name.startsWith("default")))
    .map(({ op, type, name }) => `${op} ${type.split(":").at(-1)} ${name}`)
    .sort();
}

export function doneOf(journal: JournalEntry[]): string[] {
  return journal
    .filter(({ phase, action }) => phase === "end" && action !== "lookup")
    .map(({ action, name }) => `${action} ${name}`.trim());
}

/** A stack's outputs, with its roster opened. */
export function outputsIn(json: string) {
  const outputs = JSON.parse(json);
  return outputs.roster ? { ...outputs, roster: parseRoster(outputs.roster) } : outputs;
}
