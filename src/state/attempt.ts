/**
 * What a run stores, so that the next can tell what it did from what it only meant to do.
 *
 * The engine stores a component's outputs as the run begins, and a command's input only once the command has
 * succeeded. So each Node's outputs say what the run attempts, and the `revision` of its commands proves how far it got.
 */
import { digestOf } from "../model/digest.js";
import type { Plan, WatchRequest } from "../model/plan.js";
import { FORMAT, type NodeRecord } from "../model/roster.js";
import type { Spec } from "../model/spec.js";
import { type NodeStep, peerText } from "../model/steps.js";
import { getsNewVm, type NodeWork, needsPreparing } from "../model/work.js";
import type { StoredClusterOutputs, StoredNodeOutputs } from "./outputs.js";
import type { Previous } from "./previous.js";

/** One run as it is about to begin. */
export interface Beginning {
  spec: Spec;
  previous: Previous;
  plan: Plan;
}

export function clusterOutputsOf(
  { spec, previous, plan }: Beginning,
  watchRequest?: WatchRequest,
): StoredClusterOutputs {
  const { applied, roster, runs, restoredIn, nodes } = previous;
  const unfinishedNodes = [...nodes].flatMap(([name, { unfinished }]) => (unfinished ? name : []));
  return {
    format: FORMAT,
    runs: runs + 1,
    record: plan.roster.cluster,
    ...(roster && { before: roster.cluster }),
    spec,
    ...(applied && digestOf(applied) !== digestOf(spec) && { applied }),
    prepares: plan.work.some(needsPreparing),
    ...(unfinishedNodes.length > 0 && { unfinishedNodes }),
    ...(plan.restores && { restores: true }),
    ...(restoredIn && { restoredIn }),
    ...(watchRequest && { watchRequest }),
  };
}

/** The commands that carry the work out. With `bootstrap: none` a node has no registration, and trust does it all. */
function stepsFor({ spec, previous }: Beginning, work: NodeWork): NodeStep[] {
  const isUntrusted = getsNewVm(work) || previous.nodes.get(work.node)?.stage === "cloned";
  const changes = work.joins || work.vm === "resize" || work.parts.some((part) => part !== "trust");
  const due: Record<NodeStep, boolean> = {
    drain: work.before !== undefined || getsNewVm(work),
    trust: isUntrusted || work.parts.includes("trust") || (changes && spec.bootstrap === "none"),
    registration: spec.bootstrap !== "none" && (changes || work.before !== undefined),
  };
  return (["drain", "trust", "registration"] as const).filter((step) => due[step]);
}

export function nodeOutputsOf(run: Beginning, record: NodeRecord, work: NodeWork): StoredNodeOutputs {
  const steps = stepsFor(run, work);
  const { record: before, halfMade = false, madeBy } = run.previous.nodes.get(record.name) ?? {};
  // The engine writes the whole state for each Node whose outputs change, even if they only lose a spent attempt.
  if (steps.length === 0) return { format: FORMAT, record, ...(madeBy && { attempt: madeBy }) };
  const attempt = { run: run.previous.runs + 1, work, steps, halfMade };
  return { format: FORMAT, record, attempt: { ...attempt, ...(before && { before }) } };
}

/** It names no value, since a stored input stays as it is when a value is later made a secret. */
function describeStep(step: NodeStep, { before, joins, parts, vm }: NodeWork): string {
  if (step === "drain") {
    if (before === "leave") return "drain it and take it out, for a new VM";
    return before ? `drain it, for ${vm === "resize" ? "a resize" : parts.join(", ")}` : "check its address";
  }
  if (joins) return step === "trust" ? "first contact" : "join";
  return parts.length > 0 ? `apply ${parts.join(", ")}` : "return it to service";
}

function inputText(input: object): string {
  return JSON.stringify({ format: FORMAT, ...input });
}

/** Whether a stored input spells a setting more openly than the record now does, as when it has been made a secret. */
function givesAway(input: string, { settings }: NodeRecord): boolean {
  // Format 1 has its settings under `restart` and `live`.
  const stored: Record<string, Record<string, string> | undefined> = JSON.parse(input);
  return Object.entries({ ...stored.restart, ...stored.live, ...stored.settings }).some(
    ([key, spelling]) => /^(secret|scrypt):/.test(settings[key] ?? "") && spelling !== settings[key],
  );
}

/** Each command's stdin. One that has no work keeps its stored input to the letter, so the engine leaves it alone. */
export function nodeInputsOf(run: Beginning, record: NodeRecord, work: NodeWork): Record<NodeStep, string> {
  const { previous } = run;
  const { userMounts } = run.plan.roster.cluster;
  const steps = stepsFor(run, work);
  const stored = previous.nodes.get(record.name)?.inputs;
  const textFor = (step: NodeStep): string => {
    const kept = steps.includes(step) ? undefined : stored?.[step];
    if (kept && !givesAway(kept, record)) return kept;
    const revision = `${previous.runs + 1}: ${describeStep(step, work)}`;
    return inputText({ step, node: peerText(record), revision, ...(step === "trust" && { userMounts }) });
  };
  return { drain: textFor("drain"), trust: textFor("trust"), registration: textFor("registration") };
}

/** The stdin of the cluster's own commands. There is no prepare command until a run first has need of it. */
export function clusterInputsOf({ previous, plan }: Beginning): { prepare?: string; members: string } {
  const revision = (words: string): string => `${previous.runs + 1}: ${words}`;
  const leaving = plan.leaving.map(({ name }) => name);
  const { prepare, members } = previous.inputs;
  return {
    prepare: plan.work.some(needsPreparing)
      ? inputText({ step: "prepare", revision: revision("check before the first drain") })
      : prepare,
    members:
      (leaving.length === 0 && members) ||
      inputText({
        step: "members",
        revision: revision(leaving.length > 0 ? "drain and remove" : "await the nodes"),
        leaving,
      }),
  };
}
