/** The rows of a review that belong to no node of its cluster. */
import { type Edit, highestRisk, type Plan, type Risk } from "../../model/plan.js";
import type { ObjectChange } from "../../model/verdict.js";
import { COMMAND_TYPE, RULE_RELEASE } from "../../state/names.js";
import { isMachine, isOurs, nameOf, type Step } from "./steps.js";

export interface ResourceChange extends Step {
  risk: Risk;
  /** What changes in an add-on's object, with no secret: `spec.replicas 2 -> 0`. */
  fields?: string[];
}

const STATE_ONLY = /^(pulumi:providers:|pulumi:pulumi:Stack$|drover:index:(Lifetime|Protection)$)/;

/**
 * Providers, components, the stack's secret and a rule's release stand for nothing outside the state, and the prepare command
 * only checks what a change to a node needs. A state of format 1 has a NodePatch for each node, which is dropped with no
 * call to the cluster.
 */
export function isBookkeeping(step: Step): boolean {
  const { type, name, op, retained } = step;
  if (STATE_ONLY.test(type) || (type.startsWith("drover:") && op === "update")) return true;
  if (!isOurs(step)) return false;
  return (
    type === "pulumi:index:Stash" ||
    (type === COMMAND_TYPE && (name === "prepare" || name.startsWith(RULE_RELEASE))) ||
    (type.endsWith(":NodePatch") && step.node !== undefined && retained === true)
  );
}

export function resourceRisk(step: Step): Risk {
  if (step.op === "create" || step.op === "update" || step.retained) return "low";
  // The provider makes these anew for any edit of their data. The run is refused if that would lose others' keys.
  if (isOurs(step) && step.op === "replace" && /^kubernetes:core\/v1:(ConfigMap|Secret)$/.test(step.type))
    return step.name === "flannel" ? "high" : "low";
  // Another program's resource may hold data, and pods have no network without flannel.
  if (!isOurs(step) || isMachine(step) || step.type.startsWith("kubernetes:")) return "high";
  return "medium";
}

/** The rows for a program that is not drover's. Only the names of changed fields are known to be no secret. */
export function rowsOfSteps(steps: Step[]): ResourceChange[] {
  return steps
    .filter((step) => !isBookkeeping(step))
    .map((step) => ({ ...step, risk: resourceRisk(step), fields: step.paths ?? step.changed }));
}

export function settingChangeOf({ key, reason, risk }: Edit): ResourceChange {
  return { urn: "", type: "setting", name: reason, op: "update", changed: [key], risk };
}

/** Adds an edited manifest's fields to its row, and a row for each object that a chart's upgrade changes. */
export function withObjects(rows: ResourceChange[], objects: ObjectChange[]): ResourceChange[] {
  return rows.flatMap((row) => {
    const own = objects.filter(({ resource }) => resource === nameOf(row.urn));
    const [edit] = own;
    if (edit && !edit.chart)
      return { ...row, fields: edit.fields, risk: highestRisk([row.risk, edit.risk]) ?? row.risk };
    const inChart = own.map(({ chart, title, op, risk, fields }) => ({
      urn: "",
      type: `chart ${chart}`,
      name: title,
      op,
      changed: [],
      risk,
      fields,
    }));
    return [row, ...inChart];
  });
}

/** A run of the program changes all its clusters. The engine's steps alone would hide a restart among their updates. */
export function otherClusterRows({ name, plan }: { name: string; plan: Plan }): ResourceChange[] {
  return plan.changes.map(({ node, action, risk, reason }) => ({
    urn: "",
    type: `node of ${name}`,
    name: node,
    op: action === "restart" ? "update" : action,
    changed: [],
    risk,
    fields: [`${action}: ${reason}`],
  }));
}
