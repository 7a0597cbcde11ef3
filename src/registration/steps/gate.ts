import { randomUUID } from "node:crypto";
import { addressAnswers } from "../../clients/probe.js";
import { OperationError } from "../../model/errors.js";
import type { Contact, GateInput, GateOutput } from "../../model/steps.js";
import type { Briefing } from "../briefing.js";

/** Stands before a VM: no clone onto an address in use, and no reboot or delete of a node that is in service. */
export async function gate({ node }: GateInput, briefing: Briefing): Promise<GateOutput> {
  const { spec, contact, roster, unborn, resized } = briefing;
  if (briefing.machineless.includes(node.name)) {
    const remedy =
      "vCenter did not show its VM, which may still run. Check the vCenter login's rights, or power it off.";
    await refuseIfTaken(node.address, contact, remedy);
  }
  if (unborn.includes(node.name)) {
    const isFirstRun = unborn.length === roster.nodes.length && !contact.identity;
    // By the time that the others have their turn, the cluster's own first master may hold the endpoint.
    const isInFirstTurn = roster.nodes.slice(0, spec.parallelism).some(({ name }) => name === node.name);
    await Promise.all([
      refuseIfTaken(
        node.address,
        contact,
        "Free it, or keep it out with the group's addresses or networkOffset.",
      ),
      isFirstRun &&
        isInFirstTurn &&
        spec.endpoint &&
        refuseIfTaken(spec.endpoint, contact, "Free it, or choose another endpoint."),
    ]);
  } else if (contact.identity && (resized.includes(node.name) || contact.doomed?.includes(node.name))) {
    const [{ Access }, { evict, makeRoom }] = await Promise.all([
      import("../access.js"),
      import("../disruption.js"),
    ]);
    if (resized.includes(node.name))
      await Access.during(contact, (access) => makeRoom(access, briefing, node));
    else if (!briefing.restore) await Access.during(contact, (access) => evict(access, node));
  }
  return { nonce: randomUUID().slice(0, 8) };
}

export async function refuseIfTaken(address: string, { ssh }: Contact, remedy: string): Promise<void> {
  if (await addressAnswers(address, 22, ssh.jumpHost)) {
    throw new OperationError(`${address} already answers, so drover does not take it.\n  ${remedy}`);
  }
}
