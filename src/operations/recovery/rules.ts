import { isRule } from "../review/steps.js";
import type { Session } from "../session.js";
import type { ExportedResource, StackState } from "../state.js";
import { rewriteState } from "./rewrite.js";

function wouldBeDeletedAgain(resource: ExportedResource): boolean {
  return isRule(resource) && resource.pendingReplacement === true && !resource.retainOnDelete;
}

/**
 * The engine would delete a rule again that a run has deleted, and vCenter knows no such rule. That is so after a kill just
 * before the rule's release was stored, and in a state of format 1, whose rules are replaced with their VMs. The mark that
 * prevents this goes when the rule is made anew.
 */
export async function spareDeletedRules(session: Session, state: StackState | undefined): Promise<void> {
  if (!state?.resources.some(wouldBeDeletedAgain)) return;
  const { deployment } = state.exported;
  const resources = deployment.resources?.map((resource) =>
    wouldBeDeletedAgain(resource) ? { ...resource, retainOnDelete: true } : resource,
  );
  await rewriteState(session, state, { ...state.exported, deployment: { ...deployment, resources } });
}
