import type { Action, Change, Risk } from "../model/plan.js";
import type { NodeRecord, NodeRef } from "../model/roster.js";
import { describeDifference, differingKeys, type Fingerprints, isDigest, SEALED } from "./fingerprint.js";
import { liveKeysOf, nodeValues } from "./settings.js";

/** One reason to touch a node. */
export interface Cause {
  action: Action;
  reason: string;
  values?: Change["values"];
}

const GRAVITY: Action[] = ["create", "update", "restart", "replace", "delete"];

export function riskOf(action: Action, node: Pick<NodeRef, "role">): Risk {
  if (action === "create") return "low";
  if (node.role === "master") return "high";
  return action === "update" ? "low" : "medium";
}

/** The gravest action, with every reason, the gravest first. */
export function changeOf(node: NodeRef, causes: Cause[]): Change[] {
  const sorted = causes.toSorted((a, b) => GRAVITY.indexOf(b.action) - GRAVITY.indexOf(a.action));
  const action = sorted[0]?.action;
  if (!action) return [];
  const values = Object.assign({}, ...sorted.map((cause) => cause.values));
  const reason = sorted.map((cause) => cause.reason).join("; ");
  return [
    {
      node: node.name,
      action,
      risk: riskOf(action, node),
      reason,
      ...(Object.keys(values).length > 0 && { values }),
    },
  ];
}

/** What the difference between two records of one node takes. */
export function recordCauses(before: NodeRecord, after: NodeRecord): Cause[] {
  return [
    ...differences("restart", restartValues(before), restartValues(after)),
    ...differences("update", liveValues(before), liveValues(after)),
  ];
}

/** What the difference between two runs' cluster settings means for one node. */
export function clusterCauses(node: NodeRef, before: Fingerprints, after: Fingerprints): Cause[] {
  const keys = liveKeysOf(node).filter((key) => before[key] !== after[key]);
  const known = keys.filter((key) => before[key] !== SEALED && after[key] !== SEALED);
  return differences("update", before, after, known);
}

export function differences(
  action: Action,
  before: Fingerprints,
  after: Fingerprints,
  keys: string[] = differingKeys(before, after),
): Cause[] {
  return keys.map((key) => {
    const [old, today] = [before[key], after[key]];
    // A digest says nothing to a reader, and a saved review is no place for one.
    const values = {
      ...(old !== undefined && !isDigest(old) && { before: old }),
      ...(today !== undefined && !isDigest(today) && { after: today }),
    };
    return { action, reason: describeDifference(key, old, today), values: { [key]: values } };
  });
}

export { describeMemory } from "./keys/nodes.js";

function restartValues(node: NodeRecord): Fingerprints {
  return { ...nodeValues(node, "restart"), ...node.settings };
}

function liveValues(node: NodeRecord): Fingerprints {
  return nodeValues(node, "live");
}
