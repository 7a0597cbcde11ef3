import type { DrainInput, Peer } from "../../model/steps.js";
import { checkAddress } from "../address.js";
import { type Briefing, dueAfter, mastersBefore, workOf } from "../briefing.js";
import { BEFORE_VM, CHECK_ADDRESS } from "../life.js";
import { runPhases, situationOf } from "../phases.js";

/** Stands before a node's VM: no clone onto an address in use, and no change to a node that still has its pods. */
export async function drain({ node }: DrainInput, briefing: Briefing): Promise<void> {
  const work = workOf(briefing, node.name);
  const actions = { checkAddress: () => checkAddress(node, briefing) };
  await runPhases(CHECK_ADDRESS, situationOf(work, node.role), actions);
  if (work.before) await makeRoom(node, briefing);
}

/** A new node needs no login to Vault, and its command starts sooner without these modules. */
async function makeRoom(node: Peer, briefing: Briefing): Promise<void> {
  const [{ Access }, { disruptionActions }, { Login }, { installUpdates }, { remakeNode }] =
    await Promise.all([
      import("../access.js"),
      import("../disruption.js"),
      import("../login.js"),
      import("../parts/chores.js"),
      import("../stale-node.js"),
    ]);
  await Access.during(briefing.contact, (access) => {
    const login = new Login(access, briefing, node);
    return runPhases(BEFORE_VM, login.situation, {
      ...disruptionActions(
        access,
        node,
        login.situation,
        mastersBefore(briefing),
        dueAfter(briefing, node.name),
      ),
      logInIfUp: () => login.logInIfUp(),
      installUpdates: () => installUpdates(login.job),
      remakeNode: () => remakeNode(access, node),
    });
  });
}
