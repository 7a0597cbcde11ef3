import { randomUUID } from "node:crypto";
import { addressAnswers } from "../../clients/probe.js";
import { OperationError } from "../../model/errors.js";
import type { Briefing } from "../briefing.js";
import type { GateInput, GateOutput } from "../input.js";

/** Stands before a VM: no clone onto an address in use, and no reboot without a drain. */
export async function gate({ node }: GateInput, briefing: Briefing, isUpdate: boolean): Promise<GateOutput> {
  const { spec, contact, unborn, doomed } = briefing;
  if (unborn.includes(node.name)) {
    await refuseIfTaken(
      node.address,
      briefing,
      "Free it, or keep it out with the group's addresses or networkOffset.",
    );
    const isFirst =
      briefing.founder === node.name && contact.masters.every(({ name }) => unborn.includes(name));
    if (isFirst && spec.endpoint)
      await refuseIfTaken(spec.endpoint, briefing, "Free it, or choose another endpoint.");
  } else if (isUpdate && spec.bootstrap === "kubeadm" && contact.identity && !doomed.includes(node.name)) {
    const [{ Access }, { makeRoom }] = await Promise.all([
      import("../access.js"),
      import("../disruption.js"),
    ]);
    await Access.during(contact, (access) => makeRoom(access, briefing, node));
  }
  return { nonce: randomUUID().slice(0, 8) };
}

async function refuseIfTaken(address: string, { contact }: Briefing, remedy: string): Promise<void> {
  if (await addressAnswers(address, 22, contact.ssh.jumpHost)) {
    throw new OperationError(`${address} already answers, so no VM was cloned for it.\n  ${remedy}`);
  }
}
