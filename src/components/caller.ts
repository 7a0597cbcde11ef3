/** What drover's CLI, if it runs the program, asks of one of its Clusters. */
import type { Facts } from "../model/plan.js";
import { CHOSEN_CLUSTER, DEFAULT_NAME, RECOUNT, VERDICT_FILE } from "../state/names.js";

export function isRunByDrover(): boolean {
  return Boolean(process.env[VERDICT_FILE]);
}

/** Whether the caller's variables are meant for this Cluster. `name` is its resource name. */
export function isChosen(name: string, principal: string): boolean {
  const chosen = process.env[CHOSEN_CLUSTER];
  return chosen ? chosen === principal : name === DEFAULT_NAME;
}

export function recountOfCaller(): Facts["recount"] {
  return process.env[RECOUNT]?.split(",");
}
