import * as pulumi from "@pulumi/pulumi";
import pLimit from "p-limit";
import { appliesNothing } from "./operation.js";
import { runError } from "./verdict.js";

/** A part of Output that the SDK's types hide. Reading it adds no dependency, as `apply` would. */
interface Settling {
  isKnown: Promise<boolean>;
}

export function isKnown(output: pulumi.OutputInstance<unknown>): Promise<boolean> {
  return (output as unknown as Settling).isKnown;
}

/** Under `--continue-on-error` a failed resource resolves too. A failed update even keeps its id, but no output. */
export async function succeeded(resources: pulumi.CustomResource[]): Promise<boolean> {
  const outputs = resources.flatMap((resource) => Object.values(resource).filter(pulumi.Output.isInstance));
  return (await Promise.all(outputs.map(isKnown))).every(Boolean);
}

export type Wait = Promise<pulumi.Resource[]>;

const STOPPED = runError("An earlier node failed, so the nodes after it were left as they are.");

/**
 * A `dependsOn` that waits for the resources and stores no edge. Stored edges would make a destroy
 * serial, and a lock would deadlock at `--parallel 1`.
 */
export async function after(resources: pulumi.CustomResource[]): Wait {
  if (!appliesNothing() && !(await succeeded(resources))) throw STOPPED;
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
    if (appliesNothing()) return [];
    return new Promise((begin) => {
      limit(() => {
        begin([]);
        return Promise.allSettled([succeeded([resource()])]);
      });
    });
  };
}
