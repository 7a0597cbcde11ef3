/** The Cluster's own outputs, which are all that the next run knows of this one. */
import * as pulumi from "@pulumi/pulumi";
import type { WatchRequest } from "../model/plan.js";
import { originsOf } from "../state/addons.js";
import { clusterOutputsOf } from "../state/attempt.js";
import { isReplay } from "./operation.js";
import type { Survey } from "./survey.js";

const SECRET = ["given", "spec", "applied", "ledger", "sources"];

interface Own {
  prefix: string;
  principal: string;
  /** The arguments, once they were awaited. */
  given?: object;
}

/** A replay is no run, and stores what was there. */
export function outputsToStore(found: Survey, own: Own, watchRequest?: WatchRequest): pulumi.Inputs {
  const { previous, ledger, sources, unlisted } = found;
  const outputs = isReplay()
    ? previous.component?.outputs
    : {
        ...clusterOutputsOf(found, watchRequest),
        ...own,
        ...(ledger.length > 0 && { ledger }),
        origins: originsOf(previous.addons),
        ...(Object.keys(sources).length > 0 && { sources }),
        unlisted,
      };
  return Object.fromEntries(
    Object.entries(outputs ?? {})
      .filter(([, value]) => value !== undefined)
      .map(([key, value]) => [key, SECRET.includes(key) ? pulumi.secret(value) : value]),
  );
}
