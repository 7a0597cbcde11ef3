import * as edits from "../config/edit.js";
import type { Roster } from "../model/roster.js";
import type { ApplyOptions, ApplyResult } from "./approval.js";
import { readyState } from "./recovery/recover.js";
import { Session } from "./session.js";
import { documentOf, type StackTarget } from "./source.js";
import { requireCluster } from "./state.js";
import { applyDocument } from "./up.js";

type Edit = (stack: edits.StackText, roster: Roster) => string;

/** A change to a cluster is an edit to its config, then an `up`. The file is written only once that is approved. */
function change(target: StackTarget, options: ApplyOptions, edit: Edit): Promise<ApplyResult> {
  return Session.during(target, options, async (session) => {
    const document = documentOf(session.source);
    document.spec();
    const state = await readyState(session, options);
    const { roster } = requireCluster(state, session.source.stack);
    return applyDocument(
      session,
      document.edited((stack) => edit(stack, roster)),
      state,
      options,
    );
  });
}

/** `group` is a worker group or "master". */
export function scale(
  target: StackTarget,
  group: string,
  count: number,
  options: ApplyOptions = {},
): Promise<ApplyResult> {
  return change(target, options, (stack) => edits.scaleGroup(stack, group, count));
}

/** Removes nodes by name, FQDN or address, and lowers their groups' counts. */
export function remove(
  target: StackTarget,
  nodes: string[],
  options: ApplyOptions = {},
): Promise<ApplyResult> {
  return change(target, options, (stack, roster) => edits.removeNodes(stack, nodes, roster));
}

/** Gives nodes new VMs. They keep their names and addresses. */
export function replace(
  target: StackTarget,
  nodes: string[],
  options: ApplyOptions = {},
): Promise<ApplyResult> {
  return change(target, options, (stack, roster) => edits.requestReplace(stack, nodes, roster));
}

/** Replaces the nodes whose boot settings are behind, in one group or in all. */
export function roll(target: StackTarget, group?: string, options: ApplyOptions = {}): Promise<ApplyResult> {
  return change(target, options, (stack, roster) => edits.requestRoll(stack, group, roster));
}

export function upgrade(
  target: StackTarget,
  version: string,
  options: ApplyOptions = {},
): Promise<ApplyResult> {
  return change(target, options, (stack) => edits.setKubernetesVersion(stack, version));
}

/** Renews SSH host certificates, kubeadm's certificates and the kubeconfig. */
export function renew(target: StackTarget, options: ApplyOptions = {}): Promise<ApplyResult> {
  return change(target, options, edits.requestRenew);
}
