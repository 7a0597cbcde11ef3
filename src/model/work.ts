import { type Part, restarts } from "./parts.js";
import type { NodeRecord } from "./roster.js";

/** What runs that stopped halfway may have done to a node. */
export interface Begun {
  /** The parts that may have been applied, wholly or in part. */
  parts: Part[];
  /** The settings that they were being applied with. */
  record?: NodeRecord;
  /** Its pods were moved off, so it may be out of service. */
  drained?: boolean;
  /** It was being taken out of the cluster. So it may be no member, and its VM may have been deleted. */
  leaving?: boolean;
  /** Its leave was cut off, at a point that is not known. */
  mayHaveLeft?: boolean;
  /** Its turn to be replaced never came. But if it was dead, another master's step has taken it out of etcd. */
  mayBeDropped?: boolean;
}

/** All that one run does to one node. The plan decides it, the preview prints it, and the steps carry it out. */
export interface NodeWork {
  node: string;
  /** "clone" is for a new node, and "delete" for one that leaves for good. */
  vm: "keep" | "clone" | "resize" | "replace" | "delete";
  /** Its present VM is gone, or its pool is lost, so the state drops that VM and vCenter is not asked to delete it. */
  retires: boolean;
  /** Nothing may answer at its address before the clone, as the state knows of no VM that holds it. */
  checksAddress: boolean;
  /** What comes before anything else changes: its pods move off, or it leaves the cluster. */
  before?: "drain" | "leave";
  /** Its VM is not yet a member. It gets every part as it joins. */
  joins: boolean;
  parts: Part[];
  /** What needs a login to it only mends what may not even have begun, and is put off if it is down. */
  mayBeDown: boolean;
  /** Its VM may be deleted whatever local volumes it holds. */
  mayLoseVolumes: boolean;
  /** Nodes of one wave are worked on together, and the waves in order. */
  wave: number;
  /** It may be serving, so nothing is done to it before its wave. Any other is cloned and set up at once. */
  takesTurn: boolean;
  /** What it mends. */
  begun?: Begun;
}

export function getsNewVm({ vm }: Pick<NodeWork, "vm">): boolean {
  return vm === "clone" || vm === "replace";
}

/** Whether the node, or a part of Kubernetes on it, goes down and comes up again on the same VM. */
export function restartsNode({ vm, parts }: Pick<NodeWork, "vm" | "parts">): boolean {
  return vm === "resize" || parts.some(restarts);
}

/** Whether something can be checked or fetched for this work before the first node of the run is drained. */
export function needsPreparing({ vm, before, parts, takesTurn }: NodeWork): boolean {
  return takesTurn && (vm === "replace" ? before === "leave" : parts.some(restarts));
}

/** No work. A step gets it when the engine runs a command that the plan has nothing for, as after `--replace`. */
export function idleWork(node: string): NodeWork {
  return {
    node,
    vm: "keep",
    retires: false,
    checksAddress: false,
    joins: false,
    parts: [],
    mayBeDown: false,
    mayLoseVolumes: false,
    wave: 0,
    takesTurn: true,
  };
}
