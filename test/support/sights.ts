import type { ClusterSight, NodeSight } from "../../src/model/sight.js";
import { rosterWith } from "./specs.js";

/** The usual cluster as its API shows it. `null` is a Node that is missing. */
export function sightWith(
  changes: Record<string, Partial<NodeSight> | null> = {},
  missingBuiltins = [],
): ClusterSight {
  const well = { ready: true, cordoned: false, cordonedByDrover: false, avoided: false, hasRole: true };
  const nodes = rosterWith().nodes.filter(({ name }) => changes[name] !== null);
  return {
    nodes: new Map(nodes.map(({ name }) => [name, { name, ...well, ...changes[name] }])),
    missingBuiltins,
  };
}
