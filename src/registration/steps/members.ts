import { messageOf } from "../../model/errors.js";
import { groupBy } from "../../model/lookup.js";
import type { NodeRef } from "../../model/roster.js";
import { Access } from "../access.js";
import { type Briefing, workOf } from "../briefing.js";
import { ControlPlane } from "../control-plane.js";
import { leaveCluster, refuseDataLoss } from "../disruption.js";
import { spreadDns } from "../dns.js";
import { cordon, uncordon } from "../drain.js";
import { isKubeletAlive } from "../liveness.js";
import { awaitFirstPodNetwork } from "../pod-network.js";
import { report } from "../progress.js";
import { awaitReady } from "../ready.js";

/** After all registrations: sees a new cluster Ready, and takes the nodes that leave out of it before any VM is deleted. */
export async function members(briefing: Briefing): Promise<void> {
  const { spec, roster, leaving, settled } = briefing;
  await Access.during(briefing.contact, async (access) => {
    const plane = await ControlPlane.find(access);
    if (!settled) {
      const options = { seconds: spec.timeouts.readySeconds, needsNetwork: briefing.hasPodNetwork };
      await awaitReady(access, plane, roster.nodes, options);
      if (options.needsNetwork) await awaitFirstPodNetwork(access, plane, roster.nodes, options.seconds);
      await spreadDns(plane);
      for (const { name } of roster.nodes) report(name, "ready");
    }
    if (leaving.length > 0) await leaveInWaves(access, plane, briefing);
  });
}

async function leaveInWaves(access: Access, plane: ControlPlane, briefing: Briefing): Promise<void> {
  await refuseDataLoss(access, plane, briefing.leaving);
  // All are cordoned first, so that no pod moves twice. The dead go first: they hold quorum and budgets down.
  const dead: NodeRef[] = [];
  const living: NodeRef[] = [];
  for (const node of briefing.leaving) {
    const answers = (await cordon(plane, node.name)) && (await isKubeletAlive(plane, node.name));
    (answers ? living : dead).push(node);
  }
  const waveOf = ({ name }: NodeRef): number => workOf(briefing, name).wave;
  const planned = groupBy(
    living.toSorted((a, b) => waveOf(a) - waveOf(b)),
    (node) => String(waveOf(node)),
  );

  for (const wave of [...dead.map((node) => [node]), ...planned.values()]) {
    const leave = (node: NodeRef): Promise<void> =>
      leaveCluster(access, node).catch((error: unknown) => {
        report(node.name, "failed", messageOf(error));
        throw error;
      });
    const results = await Promise.allSettled(wave.map(leave));
    const failure = results.find((result) => result.status === "rejected");
    if (!failure) continue;
    for (const { name } of living) await uncordon(plane, name);
    throw failure.reason;
  }
}
