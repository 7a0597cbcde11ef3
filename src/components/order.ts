import * as pulumi from "@pulumi/pulumi";
import pLimit from "p-limit";
import type { NodeRecord } from "../model/roster.js";
import { mastersOf } from "../registration/contact.js";
import type { Survey } from "./survey.js";
import { runError } from "./verdict.js";

/** A part of Output that the SDK's types hide. Reading it adds no dependency, as `apply` would. */
interface Settling {
  isKnown: Promise<boolean>;
}

/** Under `--continue-on-error` a failed resource resolves too. A failed update even keeps its id, but no output. */
export async function succeeded(resources: pulumi.CustomResource[]): Promise<boolean> {
  const outputs = resources.flatMap((resource) => Object.values(resource).filter(pulumi.Output.isInstance));
  return (await Promise.all(outputs.map((output) => (output as unknown as Settling).isKnown))).every(Boolean);
}

export type Wait = Promise<pulumi.Resource[]>;

const STOPPED = runError("An earlier node failed, so the nodes after it were left as they are.");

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

/** A `dependsOn` that waits for `wait`, then for a turn. The turn lasts until the resource has been made, or has failed. */
export type Turns = (wait: Promise<unknown> | undefined, resource: () => pulumi.CustomResource) => Wait;

/** A turn is taken only when nothing else is awaited, so its holder never waits for one who queues. */
export function turnsOf(size: number): Turns {
  const limit = pLimit(size);
  return async (wait, resource) => {
    await wait;
    if (pulumi.runtime.isDryRun()) return [];
    return new Promise((begin) => {
      limit(() => {
        begin([]);
        return Promise.allSettled([succeeded([resource()])]);
      });
    });
  };
}

/**
 * Oldest first. In a running cluster, those that are out of it or get a new VM go before the rest: a dead or
 * missing member must be made up for before etcd can bear a restart.
 */
export function mastersInOrder({ plan, previous, replaced }: Survey, restoring: boolean): NodeRecord[] {
  const masters = mastersOf(plan.roster.nodes);
  if (restoring || !previous.settled) return masters;
  const rank = ({ name }: NodeRecord): number => {
    const stored = previous.nodes.get(name);
    if (!stored?.registered) return 0;
    return replaced.has(name) ? 1 : stored.unfinished ? 2 : 3;
  };
  return masters.sort((a, b) => rank(a) - rank(b));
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
