import { isRule } from "../review/steps.js";
import type { Session } from "../session.js";
import type { ExportedResource, StackState } from "../state.js";
import { rewriteState } from "./rewrite.js";

function wouldBeDeletedAgain(resource: ExportedResource): boolean {
  return isRule(resource) && resource.pendingReplacement === true && !resource.retainOnDelete;
}

/**
 * An anti-affinity rule is deleted before its VM is replaced. If that run fails, the engine deletes the rule again
 * for the next VM, and vCenter knows no such rule. The mark that prevents this goes when the rule is made anew.
 */
export async function spareDeletedRules(session: Session, state: StackState | undefined): Promise<void> {
  if (!state?.resources.some(wouldBeDeletedAgain)) return;
  const { deployment } = state.exported;
  const resources = deployment.resources?.map((resource) =>
    wouldBeDeletedAgain(resource) ? { ...resource, retainOnDelete: true } : resource,
  );
  await rewriteState(session, state, { ...state.exported, deployment: { ...deployment, resources } });
}
