import * as edits from "../config/edit.js";
import type { Roster } from "../model/roster.js";
import type { StackText } from "../model/stack-text.js";
import { RECOUNT } from "../state/names.js";
import type { ApplyOptions, ResultFor } from "./approval.js";
import { RefusedError } from "./errors.js";
import { readyState } from "./recovery/recover.js";
import { Session } from "./session.js";
import { documentOf, type StackTarget } from "./source.js";
import { requireCluster } from "./state.js";
import { applyDocument } from "./up.js";

type Edit = (stack: StackText, roster: Roster) => string;

/**
 * A change to a cluster is an edit to its config, then an `up`. The file is written only once that is approved. `sized`
 * gives the groups whose count the edit states. They get that count even if the file had it already and watch has left it.
 */
function change<Options extends ApplyOptions>(
  target: StackTarget,
  given: Options | undefined,
  edit: Edit,
  sized?: (roster: Roster) => string[],
): Promise<ResultFor<Options>> {
  const options: ApplyOptions = given ?? {};
  const result = Session.during(target, options, async (session) => {
    const document = documentOf(session.source);
    session.specIn(document);
    const state = await readyState(session, options);
    const { roster } = requireCluster(state, session.source.stack);
    if (!session.specIn(document)) {
      const message = `the keys of ${roster.cluster.fixed.name} are in the program, and not in the stack file`;
      throw new RefusedError(message, "Edit the program, then run `drover up`.");
    }
    const edited = document.edited((stack) => edit(stack, roster));
    if (sized) session.engine.setup.env[RECOUNT] = sized(roster).join(",");
    return applyDocument(session, edited, state, options);
  });
  return result as Promise<ResultFor<Options>>;
}

/** `group` is a worker group or "master". */
export function scale<Options extends ApplyOptions = object>(
  target: StackTarget,
  group: string,
  count: number,
  options?: Options,
): Promise<ResultFor<Options>> {
  return change(
    target,
    options,
    (stack) => edits.scaleGroup(stack, group, count),
    (roster) => edits.groupsMeantBy(group, roster),
  );
}

/** Removes nodes by name, FQDN or address, and lowers their groups' counts. */
export function remove<Options extends ApplyOptions = object>(
  target: StackTarget,
  nodes: string[],
  options?: Options,
): Promise<ResultFor<Options>> {
  return change(
    target,
    options,
    (stack, roster) => edits.removeNodes(stack, nodes, roster),
    (roster) => edits.groupsOfNodes(nodes, roster),
  );
}

/** Gives nodes new VMs. They keep their names and addresses. */
export function replace<Options extends ApplyOptions = object>(
  target: StackTarget,
  nodes: string[],
  options?: Options,
): Promise<ResultFor<Options>> {
  return change(target, options, (stack, roster) => edits.requestReplace(stack, nodes, roster));
}

/** Replaces the nodes whose boot settings are behind, in one group or in all. */
export function roll<Options extends ApplyOptions = object>(
  target: StackTarget,
  group?: string,
  options?: Options,
): Promise<ResultFor<Options>> {
  return change(target, options, (stack, roster) => edits.requestRoll(stack, group, roster));
}

export function upgrade<Options extends ApplyOptions = object>(
  target: StackTarget,
  version: string,
  options?: Options,
): Promise<ResultFor<Options>> {
  return change(target, options, (stack) => edits.setKubernetesVersion(stack, version));
}

/** Renews SSH host certificates, kubeadm's certificates and the kubeconfig. */
export function renew<Options extends ApplyOptions = object>(
  target: StackTarget,
  options?: Options,
): Promise<ResultFor<Options>> {
  return change(target, options, edits.requestRenew);
}

/** Drains and reboots nodes. `targets` are groups, "master" or nodes, and an empty list stands for all. */
export function reboot<Options extends ApplyOptions = object>(
  target: StackTarget,
  targets: string[] = [],
  options?: Options,
): Promise<ResultFor<Options>> {
  return change(target, options, (stack, roster) => edits.requestChore(stack, "reboot", targets, roster));
}

/** Installs the system's updates, and drains and reboots the nodes that need it. `targets` are as for `reboot`. */
export function patch<Options extends ApplyOptions = object>(
  target: StackTarget,
  targets: string[] = [],
  options?: Options,
): Promise<ResultFor<Options>> {
  return change(target, options, (stack, roster) => edits.requestChore(stack, "patch", targets, roster));
}

/** Moves workers until the pools match their weights, and all nodes out of pools of weight 0. */
export function rebalance<Options extends ApplyOptions = object>(
  target: StackTarget,
  options?: Options,
): Promise<ResultFor<Options>> {
  return change(target, options, edits.requestRebalance);
}
