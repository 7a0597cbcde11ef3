/** Why a node is touched, and how risky that is. */
import { type Part, restarts } from "../model/parts.js";
import { type Action, type Change, GRAVITY, highestRisk, type Risk } from "../model/plan.js";
import type { Boot, NodeRecord, NodeRef } from "../model/roster.js";
import { keysBehind } from "./boot.js";
import { explain } from "./fields.js";
import { describeDifference, differingKeys, type Fingerprints, isDigest } from "./fingerprint.js";
import { ETCD, liveKeysOf, nodeValues, partsOf } from "./settings.js";

/** One reason to touch a node. */
export interface Cause {
  action: Action;
  reason: string;
  /** The setting that differs, if that is the reason. */
  key?: string;
  values?: Change["values"];
  parts?: Part[];
  /** It drives the node's pods off, so a drain goes first. */
  evicts?: boolean;
  /** Left out: that of the action. */
  risk?: Risk;
}

/** Applying these on a master can't disturb the API. */
const HARMLESS_PARTS: readonly Part[] = [
  "labels",
  "taints",
  "time",
  "mirrors",
  "firewall",
  "serving",
  "disk",
];

/** These are carried by flannel's objects, on which every pod's network rests. */
const POD_NETWORK_KEYS = ["podNetwork", "flannel"];

/** For an action of which nothing more is known. */
export function riskOf(action: Action, node: Pick<NodeRef, "role">): Risk {
  if (action === "create") return "low";
  if (node.role === "master") return "high";
  return action === "update" ? "low" : "medium";
}

function riskOfCause({ action, key = "", parts = [], evicts, risk }: Cause, node: NodeRef): Risk {
  if (risk) return risk;
  if (evicts) return "medium";
  const isHarmless = parts.every((part) => HARMLESS_PARTS.includes(part)) && !POD_NETWORK_KEYS.includes(key);
  return action === "update" && isHarmless ? "low" : riskOf(action, node);
}

/** The gravest action, with every reason, the gravest first. */
export function changeOf(node: NodeRef, causes: Cause[]): Change[] {
  const sorted = causes.toSorted((a, b) => GRAVITY.indexOf(b.action) - GRAVITY.indexOf(a.action));
  const action = sorted[0]?.action;
  if (!action) return [];
  const values = Object.assign({}, ...sorted.map((cause) => cause.values));
  return [
    {
      node: node.name,
      action,
      risk: highestRisk(causes.map((cause) => riskOfCause(cause, node))) ?? "low",
      reason: [...new Set(sorted.map((cause) => cause.reason))].join("; "),
      ...(Object.keys(values).length > 0 && { values }),
    },
  ];
}

/** A cause for each reason that applies. */
export function causesOf(action: Action, reasons: Record<string, boolean>): Cause[] {
  return Object.entries(reasons).flatMap(([reason, applies]) => (applies ? [{ action, reason }] : []));
}

export function partsCause(reason: string, parts: Part[]): Cause[] {
  return parts.length === 0 ? [] : [{ action: parts.some(restarts) ? "restart" : "update", reason, parts }];
}

/** Names the fields that differ inside the setting where the records tell them, and else the setting. */
function wordingOf(
  key: string,
  [old, today]: (string | undefined)[],
  fields: (Fingerprints | undefined)[] = [],
): Pick<Cause, "key" | "reason" | "values"> {
  // A digest says nothing to a reader, and a saved review is no place for one.
  const shown = {
    ...(old !== undefined && !isDigest(old) && { before: old }),
    ...(today !== undefined && !isDigest(today) && { after: today }),
  };
  // A record of format 1 has no fields, but a setting that it lacks had none either.
  const [before = old === undefined ? {} : undefined, after = {}] = fields;
  const inner = [old, today].some((value) => value && isDigest(value)) ? explain(key, before, after) : [];
  return {
    key,
    reason: inner.map(({ reason }) => reason).join("; ") || describeDifference(key, old, today),
    values: Object.assign({ [key]: shown }, ...inner.map(({ values }) => values)),
  };
}

export function bootCauses(before: Boot, after: Boot): Cause[] {
  return keysBehind(before, after).map((key) => ({
    action: "replace",
    ...wordingOf(key, [before[key], after[key]]),
  }));
}

/** What the difference between two records of one node takes. */
export function recordCauses(before: NodeRecord, after: NodeRecord): Cause[] {
  const [old, today] = [before, after].map((record) => ({ ...nodeValues(record), ...record.settings })) as [
    Fingerprints,
    Fingerprints,
  ];
  const differing = differingKeys(old, today);
  // A node that has not joined runs no version yet. etcd's digest only says whether an edit of another key reaches etcd.
  const keys = differing.filter((key) => key !== ETCD && (key !== "kubernetesVersion" || old[key]));
  return keys.map((key): Cause => {
    const own = partsOf(key, after.role);
    const parts: Part[] = own.includes("controlPlane") && differing.includes(ETCD) ? [...own, "etcd"] : own;
    const resizes = key === "cpus" || key === "memory";
    const wording = wordingOf(key, [old[key], today[key]], [before.fields, after.fields]);
    const cause: Cause = {
      action: resizes || parts.some(restarts) ? "restart" : "update",
      ...wording,
      parts,
    };
    // Backups disturb nothing. But any later edit may stop them, or have older ones deleted.
    if (key === "backups" && old[key] === undefined) return { ...cause, risk: "low" };
    // The pod network gains or loses its tunnel.
    if (key === "subnets" && (old[key] === undefined || today[key] === undefined))
      return { ...cause, risk: "high" };
    // Services, or autoscalers, depend on what goes. What it leaves on a node does no harm, so one that is down is no bar.
    if (["loadBalancer", "metrics"].includes(key) && today[key] === undefined)
      return { ...cause, parts: [], risk: "high" };
    if (!key.startsWith("taints.") || !key.endsWith(":NoExecute") || today[key] === undefined) return cause;
    return {
      ...cause,
      evicts: true,
      reason: `${cause.reason}, which evicts its pods, so it is drained first`,
    };
  });
}

/** The live settings that show on a node, but that its VM or another resource carries. `settings` are the cluster's. */
export function carriedCauses(
  records: [before: NodeRecord, after: NodeRecord],
  [before, after]: [before: Fingerprints, after: Fingerprints],
): Cause[] {
  const [{ role }, node] = records;
  const differing = differingKeys(before, after);
  if (differing.length === 0) return [];
  const fields = records.map((record) => record.fields);
  return liveKeysOf(node)
    .filter((key) => differing.includes(key) && partsOf(key, role).length === 0)
    .map((key) => ({ action: "update", ...wordingOf(key, [before[key], after[key]], fields) }));
}

/** A taint that evicts the pods of every worker leaves them nowhere to go. */
export function withEmptiedWorkers<Each extends { record: NodeRecord; causes: Cause[] }>(
  plans: Each[],
): Each[] {
  const workers = plans.filter(({ record }) => record.role === "worker");
  const repels = ({ record }: Each): boolean => record.taints.some(({ effect }) => effect === "NoExecute");
  if (!workers.every(repels)) return plans;
  return plans.map((plan) => ({
    ...plan,
    causes: plan.causes.map((cause) => (cause.evicts ? { ...cause, risk: "high" } : cause)),
  }));
}
