import { meets, type Requirement } from "../plan/local-volumes.js";
import { type Metadata, type Pod, staysOnNode } from "./pods.js";

interface Selector {
  matchLabels?: Record<string, string>;
  matchExpressions?: Requirement[];
}

export interface Budget {
  metadata: Metadata;
  spec: { selector?: Selector };
  status?: { currentHealthy: number; desiredHealthy: number; disruptionsAllowed?: number };
}

export const BUDGETS = "/apis/policy/v1/poddisruptionbudgets";

function selects(
  { matchLabels = {}, matchExpressions = [] }: Selector,
  labels: Record<string, string>,
): boolean {
  return (
    Object.entries(matchLabels).every(([key, value]) => labels[key] === value) &&
    matchExpressions.every((requirement) => meets(requirement, labels))
  );
}

export function budgetsOf({ metadata: pod }: Pod, budgets: Budget[]): Budget[] {
  return budgets
    .filter(({ metadata }) => metadata.namespace === pod.namespace)
    .filter(({ spec }) => spec.selector && selects(spec.selector, pod.labels ?? {}));
}

/** A line for each pod that a drain should have moved, with the budget that holds it. */
export function describeBlockers(pods: Pod[], budgets: Budget[]): string[] {
  return pods
    .filter((pod) => !staysOnNode(pod))
    .map(({ metadata: pod }) => {
      const name = `Pod ${pod.namespace}/${pod.name}`;
      if (pod.deletionTimestamp && pod.finalizers?.length)
        return `${name} is held by the finalizer ${pod.finalizers.join(" and ")}. Mend its controller, or take it off the pod.`;
      if (pod.deletionTimestamp) return `${name} is still terminating.`;
      const holding = budgetsOf({ metadata: pod }, budgets).map(
        ({ metadata, status }) =>
          `${metadata.name} (${status?.currentHealthy} healthy, ${status?.desiredHealthy} needed)`,
      );
      return holding.length > 0
        ? `${name} is held by the disruption budget ${holding.join(" and ")}.`
        : `${name} was not evicted.`;
    });
}
