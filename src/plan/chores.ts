/** The work that `reboot` and `patch` give a node. */
import type { Problem } from "../model/errors.js";
import type { NodeRecord } from "../model/roster.js";
import { CHORES, type Chore, type Spec } from "../model/spec.js";
import { type Cause, partsCause } from "./changes.js";
import { choreKeysOf, type RequestPlan } from "./requests.js";

const REASONS: Record<Chore, string> = {
  patch: "patch is requested, so it is drained and rebooted if its updates need that",
  reboot: "reboot is requested",
};

/** What a node has carried out once this run is through, if it `had` those before. */
export function choresAfter(
  { chores }: RequestPlan,
  node: Pick<NodeRecord, "name" | "group">,
  had?: NodeRecord["chores"],
): NodeRecord["chores"] {
  const asked = choreKeysOf(node).flatMap((key) => (chores.has(key) ? [[key, chores.get(key)]] : []));
  return asked.length > 0 ? { ...had, ...Object.fromEntries(asked) } : had;
}

/** A node that a failed run has got through is not due again. */
export function choreCauses({ chores }: RequestPlan, node: NodeRecord): Cause[] {
  const due = choreKeysOf(node).filter((key) => chores.has(key) && chores.get(key) !== node.chores?.[key]);
  return CHORES.filter((chore) => due.some((key) => key.startsWith(`${chore}.`))).flatMap((chore) =>
    partsCause(REASONS[chore], [chore]),
  );
}

export function choreRefusals({ bootstrap }: Spec, { chores }: RequestPlan): Problem[] {
  return [...(bootstrap === "none" ? chores.keys() : [])].map((key) => ({
    key: `cluster.${key}`,
    message: "needs a drain, and with `bootstrap: none` drover can't move a node's pods",
    remedy: "Take it out, and use the tool that runs Kubernetes on these nodes.",
  }));
}
