/** Works out what is done to one node, from what its last run attempted and what its resources prove. */
import type { NodeHistory } from "../model/history.js";
import { unionOf } from "../model/parts.js";
import type { NodeRecord } from "../model/roster.js";
import type { NodeStep, RegistrationOutput, TrustOutput } from "../model/steps.js";
import { type Begun, getsNewVm } from "../model/work.js";
import type { MachineState } from "./machine.js";
import { BOOT_KEY } from "./names.js";
import type { Attempt } from "./outputs.js";
import { jsonOf, type NodeResources, revisionOf, type StoredMachine, textOf } from "./resources.js";

/** A node as the state has it. */
export interface NodeState extends NodeResources {
  /** What its last run meant it to be. */
  meant: NodeRecord;
  attempt?: Attempt;
  /** An attempt that a later run has found done. It says nothing of the node as it is. */
  spent?: Attempt;
}

export interface PreviousNode extends NodeHistory {
  /** What is done. */
  record: NodeRecord;
  machine?: StoredMachine;
  hostKey?: string;
  /** Its last run did not get through its work. */
  unfinished: boolean;
  /** Its last run was to replace it, and its old VM is still in the state. */
  awaitsReplacement: boolean;
  /** The attempt that made it, if that is done and still stored. Unlike a later one, it holds no old settings. */
  madeBy?: Attempt;
  /** The stdin with which each of its commands last succeeded. */
  inputs: Partial<Record<NodeStep, string>>;
}

export function isCurrent(machine: MachineState | undefined, { serial, generation }: NodeRecord): boolean {
  return machine?.replaceTrigger === `${serial}.${generation}`;
}

export function isDone(node: NodeState): boolean {
  const { attempt } = node;
  return !attempt || attempt.steps.every((step) => revisionOf(node[step]) >= attempt.run);
}

/** Whether its last run was to clone a VM for it, and did. */
export function wasCloned({ attempt, machine, meant }: NodeState): boolean {
  return attempt !== undefined && getsNewVm(attempt.work) && isCurrent(machine?.state, meant);
}

/** How far the last run got: to a node, or only to another master, whose leave or join changes etcd's members. */
export type Reach = "node" | "etcd" | "nothing";

/** Gives a function that says how near the last run came to a node. It errs towards near. */
export function reachOf(nodes: NodeState[], run: number, isPrepared: boolean): (node: NodeState) => Reach {
  const open = nodes.flatMap((node) => (node.attempt?.run === run && !isDone(node) ? [node] : []));
  // A node waits for every earlier one that takes turns. It waits for a new node only if that has its own role.
  const firstOpenWave = (role: NodeRecord["role"]): number =>
    Math.min(
      ...open.flatMap(({ attempt, meant }) =>
        attempt && (attempt.work.takesTurn || meant.role === role) ? [attempt.work.wave] : [],
      ),
    );
  const limits = { master: firstOpenWave("master"), worker: firstOpenWave("worker") };
  const wasReached = ({ attempt, meant }: NodeState): boolean =>
    attempt?.run !== run ||
    !attempt.work.takesTurn ||
    (isPrepared && attempt.work.wave <= limits[meant.role]);
  const changedMembers = nodes.some(
    (node) =>
      node.meant.role === "master" &&
      node.attempt?.run === run &&
      (node.attempt.work.before === "leave" || node.attempt.work.joins) &&
      wasReached(node),
  );
  return (node) =>
    wasReached(node) ? "node" : changedMembers && node.meant.role === "master" ? "etcd" : "nothing";
}

/** What may have happened to a node whose work is not done. Nothing is applied before a planned drain has succeeded. */
function begunOf(node: NodeState, { run, work }: Attempt, reach: Reach): Begun | undefined {
  const earlier = work.begun;
  const isDrained = work.before !== undefined && revisionOf(node.drain) >= run;
  if (wasCloned(node)) return undefined;
  const checked: Begun = { ...earlier, parts: unionOf(earlier?.parts, ["membership"]) };
  if (reach !== "node" && !isDrained)
    return reach === "etcd" && work.vm === "replace" ? { ...checked, mayBeDropped: true } : earlier;
  // A drain that was cut off leaves its node cordoned, and a leave may have got as far as etcd.
  if (work.before === "leave" && !isDrained) return { ...checked, mayHaveLeft: true };
  if (work.before !== undefined && !isDrained) return checked;
  if (work.vm === "replace") return { ...checked, drained: true, leaving: true };
  const applying = {
    record: node.meant,
    parts: unionOf(isDrained ? checked.parts : earlier?.parts, work.parts),
  };
  return { ...earlier, ...applying, ...(isDrained && { drained: true }) };
}

/** The VM itself says which it is, how large, and what it was cloned with, whatever any run meant. */
export function withMachine(record: NodeRecord, meant: NodeRecord, vm: MachineState | undefined): NodeRecord {
  if (!vm) return record;
  const [serial = record.serial, generation = record.generation] = (
    vm.replaceTrigger.match(/\d+/g) ?? []
  ).map(Number);
  const hasGrown = meant.diskGiB !== undefined && vm.diskGiB >= meant.diskGiB && isCurrent(vm, meant);
  const diskGiB = hasGrown ? meant.diskGiB : record.diskGiB && Math.min(record.diskGiB, vm.diskGiB);
  const boot = vm.extraConfig[BOOT_KEY];
  return {
    ...record,
    serial,
    generation,
    cpus: vm.cpus,
    memoryMiB: vm.memoryMiB,
    ...(diskGiB && { diskGiB }),
    ...(boot && { boot: JSON.parse(boot) }),
  };
}

function stagesOf(node: NodeState, registers: boolean): Pick<NodeHistory, "stage" | "furthest"> {
  const { machine, trust, registration } = node;
  const stageOf = (isTrusted: boolean, isRegistered: boolean): NodeHistory["stage"] =>
    (registers ? isRegistered : isTrusted) ? "member" : isTrusted ? "trusted" : "cloned";
  const furthest = stageOf(trust !== undefined, registration !== undefined);
  if (!machine) return { stage: furthest, furthest };
  const { id } = machine.state;
  const [registered = id] = (registration?.outputs?.triggers ?? []) as string[];
  const isTrusted = jsonOf<TrustOutput>(trust, "stdout")?.machine === id;
  return { stage: stageOf(isTrusted, registration !== undefined && registered === id), furthest };
}

/** `registers` is false with `bootstrap: none`. */
export function readNode(node: NodeState, reach: Reach, registers: boolean): PreviousNode {
  const { meant, attempt, machine, drain, trust, registration } = node;
  const open = isDone(node) ? undefined : attempt;
  const done = open ? undefined : (attempt ?? node.spent);
  const isNew = wasCloned(node);
  const stages = stagesOf(node, registers);
  const halfMade = stages.stage !== "member" && (isNew || (open?.halfMade ?? false));
  const trusted = jsonOf<TrustOutput>(trust, "stdout");
  const reported = jsonOf<RegistrationOutput>(registration, "stdout");
  const begun = open && begunOf(node, open, reach);
  return {
    record: withMachine((!isNew && open?.before) || meant, meant, machine?.state),
    machine,
    hasVm: machine !== undefined,
    ...stages,
    halfMade,
    failedContact: halfMade && stages.stage === "cloned" && !attempt?.killed,
    ...(begun && { begun }),
    putOff: unionOf(trusted?.putOff, reported?.putOff),
    behind: reported?.behind ?? [],
    hostKey: trusted?.hostKey,
    unfinished: open !== undefined,
    awaitsReplacement: open?.work.vm === "replace" && machine !== undefined && !isNew,
    ...(done && !done.before && { madeBy: done }),
    inputs: {
      drain: textOf(drain, "stdin"),
      trust: textOf(trust, "stdin"),
      registration: textOf(registration, "stdin"),
    },
  };
}
