import type { NodeRef } from "../../model/roster.js";
import { Access } from "../access.js";
import type { Briefing } from "../briefing.js";
import { ControlPlane } from "../control-plane.js";
import { evict, refuseDataLoss } from "../disruption.js";
import { cordon, kubeletAnswers, uncordon } from "../drain.js";
import { report } from "../progress.js";
import { awaitReady } from "../ready.js";

/** After all registrations: sees a new cluster Ready, and evicts the nodes that go before any VM is deleted. */
export async function members(briefing: Briefing): Promise<void> {
  const { spec, roster, departing, settled } = briefing;
  await Access.during(briefing.contact, async (access) => {
    const plane = await ControlPlane.find(access);
    if (!settled) {
      const options = { seconds: spec.timeouts.readySeconds, needsNetwork: briefing.hasPodNetwork };
      await awaitReady(access, plane, roster.nodes, options);
      for (const { name } of roster.nodes) report(name, "ready");
    }
    if (departing.length > 0) await evictAll(access, plane, briefing);
  });
}

async function evictAll(access: Access, plane: ControlPlane, { spec, departing }: Briefing): Promise<void> {
  await refuseDataLoss(access, plane, departing);
  // All are cordoned first, so that no pod moves twice. The dead go first: they hold quorum and budgets down.
  const dead: NodeRef[] = [];
  const living: NodeRef[] = [];
  for (const node of departing) {
    const answers = (await cordon(plane, node.name)) && (await kubeletAnswers(plane, node.name));
    (answers ? living : dead).push(node);
  }
  const waves = [...dead, ...living.filter(({ role }) => role === "master")].map((node) => [node]);
  const workers = living.filter(({ role }) => role === "worker");
  while (workers.length > 0) waves.push(workers.splice(0, spec.maxUnavailable));

  for (const wave of waves) {
    const results = await Promise.allSettled(wave.map((node) => evict(access, node)));
    const failure = results.find((result) => result.status === "rejected");
    if (!failure) continue;
    for (const { name } of living) await uncordon(plane, name);
    throw failure.reason;
  }
}
