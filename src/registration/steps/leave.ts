import { existsSync } from "node:fs";
import { OperationError } from "../../model/errors.js";
import { type Contact, ENV, type LeaveInput, readContact } from "../../model/steps.js";
import { Access } from "../access.js";
import type { Briefing } from "../briefing.js";
import { leaveCluster } from "../disruption.js";

/**
 * A registration's stored delete. It guards a VM that the engine is told to replace or destroy directly, and finds nothing
 * left to do after a planned leave. With no program running it has only the stored contact.
 */
export async function leave({ node }: LeaveInput, briefing: Partial<Briefing>): Promise<void> {
  if (briefing.uncloneable?.includes(node.name)) {
    throw new OperationError(
      "Its template is missing, so its VM could not be cloned again.\n  Set a template that exists.",
    );
  }
  // A restore has no cluster to leave.
  if (node.role === "master" && briefing.restore && existsSync(briefing.restore)) return;
  const contact: Contact = briefing.contact ?? readContact(process.env[ENV.contact] ?? "");
  await Access.during(contact, (access) => leaveCluster(access, node));
}
