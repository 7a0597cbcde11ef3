/** What a running program tells drover's CLI, as one line of JSON each. */
import type { Problem } from "./errors.js";
import type { Plan, Risk } from "./plan.js";

/** One of a stack's Clusters. */
export interface ClusterRef {
  /** Its resource name. */
  resource: string;
  /** Its `name` key. */
  name: string;
  principal: string;
  /** What its children's resource names start with. */
  prefix: string;
}

/** What an add-on's edit does to one Kubernetes object. It holds no secret. */
export interface ObjectChange {
  /** The chart that has it. An object of a manifest is a resource of its own. */
  chart?: string;
  /** The name of that resource, or of the chart's release. */
  resource: string;
  title: string;
  op: "create" | "update" | "delete";
  risk: Risk;
  /** Such as `spec.replicas 2 -> 0`. */
  fields: string[];
}

export type Verdict =
  | { cluster: ClusterRef; plan: Plan }
  | { resource: string; problems: Problem[] }
  | { objects: ObjectChange[] };
