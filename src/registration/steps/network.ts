import { Access } from "../access.js";
import type { Briefing } from "../briefing.js";
import { ControlPlane } from "../control-plane.js";
import { spreadDns } from "../dns.js";
import { report } from "../progress.js";
import { awaitReady } from "../ready.js";

/** Runs once, when an add-on has first supplied the pod network: sees every node Ready. */
export async function network({ contact, spec, roster }: Briefing): Promise<void> {
  await Access.during(contact, async (access) => {
    const options = { seconds: spec.timeouts.readySeconds, needsNetwork: true };
    const plane = await ControlPlane.find(access);
    await awaitReady(access, plane, roster.nodes, options);
    await spreadDns(plane);
    for (const { name } of roster.nodes) report(name, "ready");
  });
}
