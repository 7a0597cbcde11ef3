import * as pulumi from "@pulumi/pulumi";
import type { NodeRecord } from "../model/roster.js";
import type { Survey } from "./survey.js";

/** An Output's promises, which the SDK's types hide. Reading them adds no dependency, as `apply` would. */
interface Settling {
  promise(): Promise<unknown>;
  isKnown: Promise<boolean>;
}

/** Under `--continue-on-error` a failed resource resolves too, with no id. */
export async function succeeded(resources: pulumi.CustomResource[]): Promise<boolean> {
  const ids = resources.map(async (resource) => {
    const id = resource.id as unknown as Settling;
    return (await id.isKnown) && Boolean(await id.promise());
  });
  return (await Promise.all(ids)).every(Boolean);
}

export type Wait = Promise<pulumi.Resource[]>;

const STOPPED = new pulumi.RunError("An earlier node failed, so the nodes after it were left as they are.");

/**
 * A `dependsOn` that waits for the resources and stores no edge. Stored edges would make a destroy
 * serial, and a lock would deadlock at `--parallel 1`.
 */
export async function after(resources: pulumi.CustomResource[]): Wait {
  if (!pulumi.runtime.isDryRun() && !(await succeeded(resources))) throw STOPPED;
  return [];
}

/** A `dependsOn` that stores these edges, and waits for `wait` besides. */
export async function edgesAfter(wait: Wait | undefined, edges: pulumi.Resource[]): Wait {
  await wait;
  return edges;
}

/**
 * Waves of `maxUnavailable`. First come nodes that a failed run may have left down, so that no more are down at
 * once. Then those with work to do, so that they share their waves with each other.
 */
export function wavesOf(workers: NodeRecord[], { spec, plan, previous }: Survey): NodeRecord[][] {
  const size = spec.maxUnavailable;
  const disrupted = new Set(plan.changes.filter(({ action }) => action !== "update").map(({ node }) => node));
  const rank = ({ name }: NodeRecord): number =>
    previous.nodes.get(name)?.unfinished ? 0 : disrupted.has(name) ? 1 : 2;
  const queue = workers.toSorted((a, b) => rank(a) - rank(b));
  return Array.from({ length: Math.ceil(queue.length / size) }, (_, wave) =>
    queue.slice(wave * size, (wave + 1) * size),
  );
}
