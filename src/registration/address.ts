import { addressAnswers } from "../clients/probe.js";
import { OperationError } from "../model/errors.js";
import type { Contact, Peer } from "../model/steps.js";
import { type Briefing, isFirstRun, workOf } from "./briefing.js";

export async function refuseIfTaken(address: string, { ssh }: Contact, remedy: string): Promise<void> {
  if (await addressAnswers(address, 22, ssh.jumpHost)) {
    throw new OperationError(`${address} already answers, so drover does not take it.\n  ${remedy}`);
  }
}

/** No VM is cloned onto an address that is in use, and no cluster begun on such an endpoint. */
export async function checkAddress(node: Peer, briefing: Briefing): Promise<void> {
  const { spec, contact, roster } = briefing;
  const remedy =
    workOf(briefing, node.name).vm === "clone"
      ? "Free it, or keep it out with the group's addresses or networkOffset."
      : "vCenter did not show its VM, which may still run. Check the vCenter login's rights, or power it off.";
  // By the time that the others have their turn, the cluster's own first master may hold the endpoint.
  const isInFirstTurn = roster.nodes.slice(0, spec.parallelism).some(({ name }) => name === node.name);
  const endpoint = isFirstRun(briefing) && isInFirstTurn && spec.endpoint;
  await Promise.all([
    refuseIfTaken(node.address, contact, remedy),
    endpoint && refuseIfTaken(endpoint, contact, "Free it, or choose another endpoint."),
  ]);
}
