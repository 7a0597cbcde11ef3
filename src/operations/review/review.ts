import { groupBy } from "../../model/lookup.js";
import {
  type Action,
  type Change,
  GRAVITY,
  highestRisk,
  type Plan,
  RISKS,
  type Risk,
} from "../../model/plan.js";
import type { NodeRecord, Roster } from "../../model/roster.js";
import type { ObjectChange } from "../../model/verdict.js";
import { riskOf, type Spread, spreadOf } from "../../plan/index.js";
import { COMMAND_SUFFIX, NODE_TYPE } from "../../state/names.js";
import {
  isBookkeeping,
  otherClusterRows,
  type ResourceChange,
  resourceRisk,
  settingChangeOf,
  withObjects,
} from "./resources.js";
import { type Drift, isMachine, type Step } from "./steps.js";

export interface NodeChange extends Change {
  /** What the engine does to the node's resources. Empty where no engine was asked. */
  steps: Step[];
}

/** What the reviewed run rested on. A saved review is applied only while all of it stands. */
export interface ReviewFingerprint {
  config: string;
  state: string;
  steps: string;
  /** Of the add-ons' files. */
  files?: string;
}

/** A run as a reviewer needs it. Plain data, with no secret. */
export interface Review {
  operation: "up" | "restore" | "destroy";
  cluster: string;
  /** The highest of all changes. */
  risk: Risk | "none";
  /** The gravest first. */
  changes: NodeChange[];
  /** What a second run then does. drover goes on to it with no further question, so `risk` covers it. */
  secondRun?: Change[];
  /** Changes that belong to no node. */
  resources: ResourceChange[];
  /** Of the cluster as it will be. */
  spread?: Spread;
  behind: Plan["behind"];
  warnings: string[];
  /** Nodes whose VM is gone. The state forgets those VMs when the run is applied. */
  vanished?: string[];
  /** The URNs of Kubernetes objects that are gone. The state forgets those too. */
  goneObjects?: string[];
  /** Only after a refresh. */
  drift?: Drift[];
  fingerprint?: ReviewFingerprint;
  /** The cluster as it was: how many runs it had had, and its nodes. It only explains a refusal. */
  basis?: { runs: number; nodes: string[] };
}

export function reaches(risk: Risk | "none", limit: Risk): boolean {
  return risk !== "none" && RISKS.indexOf(risk) >= RISKS.indexOf(limit);
}

export function highest(items: { risk: Risk }[]): Risk | "none" {
  return highestRisk(items.map(({ risk }) => risk)) ?? "none";
}

function gravestFirst<T extends { risk: Risk }>(items: T[]): T[] {
  return items.toSorted((a, b) => RISKS.indexOf(b.risk) - RISKS.indexOf(a.risk));
}

/** What a node's steps amount to, whatever the plan says. */
export function actionOf(node: string, steps: Step[]): Action | undefined {
  const machines = steps.filter(isMachine);
  const has = (op: Step["op"]): boolean => machines.some((step) => step.op === op);
  const own = steps.find((step) => step.type === NODE_TYPE)?.op;
  if (own === "create" || own === "delete") return own;
  // A registration that is replaced leaves the cluster first.
  const rejoins = steps.some(
    ({ name, op }) => name === `${node}${COMMAND_SUFFIX.registration}` && op === "replace",
  );
  if (has("replace") || rejoins) return "replace";
  if (has("create")) return "create";
  const reboots = machines.some(({ changed }) => changed.includes("numCpus") || changed.includes("memory"));
  if (reboots) return "restart";
  return steps.length > 0 ? "update" : undefined;
}

function describeSteps(steps: Step[]): string {
  const describe = (step: Step): string => {
    const keys = step.op === "update" && isMachine(step) ? ` (${step.changed.join(", ")})` : "";
    return `${step.op} ${isMachine(step) ? "the VM" : step.name}${keys}`;
  };
  return [...new Set(steps.map(describe))].join(", ");
}

/** The plan gives the reasons, and the engine has the last word: the graver of the two is shown. */
function nodeChangeOf(
  node: Pick<NodeRecord, "name" | "role">,
  steps: Step[],
  planned?: Change,
): NodeChange[] {
  const action = actionOf(node.name, steps);
  if (planned && (!action || GRAVITY.indexOf(planned.action) >= GRAVITY.indexOf(action))) {
    return [{ ...planned, steps }];
  }
  if (!action) return [];
  const reason = [planned?.reason, `the engine will ${describeSteps(steps)}`].filter(Boolean).join("; ");
  const risk = highest([{ risk: riskOf(action, node) }, ...(planned ? [planned] : [])]) as Risk;
  return [{ ...planned, node: node.name, action, risk, reason, steps }];
}

/** The engine's preview takes an object for there until a refresh has dropped it. One that is still wanted is then made again. */
function withGoneObjects({ goneObjects = [] }: Plan, steps: Step[]): Step[] {
  const deleted = new Set(steps.flatMap(({ urn, op }) => (op === "delete" ? [urn] : [])));
  const remade = goneObjects
    .filter(({ urn }) => !deleted.has(urn))
    .map(
      ({ urn, type, title }): Step => ({
        urn,
        type,
        name: `${title}, which is gone`,
        op: "create",
        changed: [],
      }),
    );
  return [...steps.filter((step) => !remade.some(({ urn }) => urn === step.urn)), ...remade];
}

/** Without `steps`, this is the review of the plan alone. */
export function reviewPlan(
  plan: Plan,
  steps: Step[] = [],
  { objects = [], others = [] }: { objects?: ObjectChange[]; others?: { name: string; plan: Plan }[] } = {},
): Review {
  const real = withGoneObjects(plan, steps).filter((step) => !isBookkeeping(step));
  const byNode = groupBy(real, (step) => step.node ?? "");
  const planned = new Map(plan.changes.map((change) => [change.node, change]));
  const nodes = [...plan.roster.nodes, ...plan.leaving];
  const changes = nodes.flatMap((node) =>
    nodeChangeOf(node, byNode.get(node.name) ?? [], planned.get(node.name)),
  );
  const names = new Set(nodes.map(({ name }) => name));
  const resources = [
    ...plan.edits.map(settingChangeOf),
    ...withObjects(
      real
        .filter(({ node }) => !node || !names.has(node))
        .map((step) => ({ ...step, risk: resourceRisk(step) })),
      objects,
    ),
    ...others.flatMap(otherClusterRows),
  ];
  return {
    operation: "up",
    cluster: plan.roster.cluster.fixed.name,
    risk: highest([...changes, ...resources, ...(plan.secondRun ?? [])]),
    changes: gravestFirst(changes),
    ...(plan.secondRun && { secondRun: plan.secondRun }),
    resources: gravestFirst(resources),
    spread: spreadOf(plan.roster),
    behind: plan.behind,
    warnings: plan.warnings,
    ...(plan.vanished && { vanished: plan.vanished }),
    ...(plan.goneObjects && { goneObjects: plan.goneObjects.map(({ urn }) => urn) }),
  };
}

export function reviewDestroy(cluster: string, roster: Roster | undefined, steps: Step[]): Review {
  const real = steps.filter((step) => !isBookkeeping(step));
  const byNode = groupBy(real, (step) => step.node ?? "");
  const reason = "the cluster is destroyed";
  return {
    operation: "destroy",
    cluster,
    risk: real.length > 0 ? "high" : "none",
    changes: [...byNode]
      .filter(([node]) => node !== "")
      .map(([node, steps]) => ({ node, action: "delete", risk: "high", reason, steps })),
    resources: (byNode.get("") ?? []).map((step) => ({ ...step, risk: "high" })),
    behind: [],
    warnings: (roster?.cluster.abandoned ?? []).map(
      ({ name, pool }) => `${name} was abandoned in the pool ${pool}. Its VM, if any, is not deleted.`,
    ),
  };
}
