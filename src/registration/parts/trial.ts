/** New settings are on trial until their service is healthy. node/lib/last-good.sh is the node's half of this. */
import { OperationError } from "../../model/errors.js";
import type { Host, Variables } from "../host.js";
import { inspect, type Trial } from "../inspect.js";
import type { Job } from "../job.js";

/** New settings failed. The node is healthy again with the ones before, and can take pods. */
export class RolledBack extends OperationError {}

export const BACK = "The last good settings are back.";

/** Runs a service's script, and tells a rollback from other failures. */
export async function runTrial(
  host: Host,
  trial: Trial,
  variables: Variables,
  seconds: number,
): Promise<string> {
  try {
    return await host.script(trial, { NAME: host.peer.name, UNDO: false, ...variables }, seconds);
  } catch (error) {
    if (!(error instanceof OperationError && error.message.endsWith(BACK))) throw error;
    throw new RolledBack(`${error.message} Mend or undo the edit, and run up again.`);
  }
}

/** Reads the node's marks anew after `work`, so that `isApplied` knows of it. */
export async function thenInspect(job: Job, work: () => Promise<unknown>): Promise<void> {
  await work();
  job.state = await inspect(job.host);
}
