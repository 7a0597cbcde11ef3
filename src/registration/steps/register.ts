import { OperationError } from "../../model/errors.js";
import type { RegisterInput, RegisterOutput } from "../../model/steps.js";
import { Access } from "../access.js";
import type { Briefing } from "../briefing.js";
import { updateBuiltins } from "../builtins.js";
import { againIfBusy } from "../busy.js";
import { ControlPlane } from "../control-plane.js";
import { describeNode } from "../describe.js";
import { isCordonedByDrover, uncordon } from "../drain.js";
import { isMember } from "../etcd.js";
import { found, mayFound } from "../found.js";
import { inspect, mark, whyForeign } from "../inspect.js";
import { type Job, markShared, wantedMarks } from "../job.js";
import { join } from "../join.js";
import { maintain } from "../maintain.js";
import { report } from "../progress.js";
import { prepareSystem } from "../provision.js";
import { awaitReady, watching } from "../ready.js";
import { followPodRange } from "../stale-node.js";

/** Makes the node a Ready member with today's settings, from whatever state it is in. */
export function register({ node }: RegisterInput, briefing: Briefing): Promise<RegisterOutput> {
  const { spec, roster, contact } = briefing;
  const record = roster.nodes.find(({ name }) => name === node.name);
  if (!record) throw new Error(`The briefing's roster lacks ${node.name}`);
  return Access.during(contact, async (access) => {
    const host = await access.awaitBoot(node, spec.timeouts.bootSeconds);
    const job: Job = { access, briefing, record, host, state: await inspect(host) };
    const isNew = !(await hasJoined(job));
    await watching(host, async () => {
      if (isNew) {
        if (job.state.applied.runtime !== wantedMarks(job).runtime) await prepareSystem(host, spec);
        await ((await mayFound(job)) ? found(job) : againIfBusy(node.name, () => join(job)));
        job.state = await inspect(host);
      } else if (job.state.controlPlaneExpired) {
        await renewExpiredMasters(job);
        job.state = await inspect(host);
      }
      await maintain(job, isNew);
    });
    return finish(job, isNew);
  });
}

async function hasJoined({ access, record, state }: Job): Promise<boolean> {
  if (!state.applied.joined) return false;
  const foreign = whyForeign(state, access.contact);
  if (foreign) {
    throw new OperationError(
      `It ${foreign}.\n  Replace it, or remove it. If no master is left, use \`drover restore\`.`,
    );
  }
  if (record.role === "worker" || state.apiReady) return true;
  // It may have been evicted while it was down.
  const plane = await ControlPlane.findIfAny(access, { except: record.name, seconds: 0 });
  return !plane || isMember(plane.host, record.address);
}

/** Masters with expired certificates have no quorum to keep, and none is healthy until a majority is renewed. */
async function renewExpiredMasters(job: Job): Promise<void> {
  const { access, briefing, state } = job;
  const { renew } = wantedMarks(job);
  if (!renew || renew === state.applied.renew) {
    throw new OperationError("Its Kubernetes certificates have expired.\n  Run `drover renew`.");
  }
  for (const master of access.contact.masters) {
    const host = await access.connectIfUp(master);
    if (!host || !(await inspect(host)).controlPlaneExpired) continue;
    report(master.name, "renewing", "expired certificates");
    await host.script("control-plane", {
      FILES: [],
      RECONFIGURE: false,
      ETCD: false,
      RENEW: true,
      WAIT_SECONDS: 0,
    });
    await mark(host, { renew });
  }
  await ControlPlane.find(access, { first: job.record.name, seconds: briefing.spec.timeouts.readySeconds });
}

async function finish(job: Job, isNew: boolean): Promise<RegisterOutput> {
  const { access, briefing, record, state } = job;
  const { spec, settled } = briefing;
  const seconds = spec.timeouts.readySeconds;
  const plane =
    record.role === "master"
      ? await ControlPlane.find(access, { only: record.name, seconds })
      : await ControlPlane.find(access);
  // Until the cluster has been whole once, the pod network is yet to come, and the members command waits.
  const needsNetwork =
    briefing.hasPodNetwork && (settled || isCordonedByDrover(await plane.node(record.name)));
  report(record.name, "waiting");
  await awaitReady(access, plane, [{ ...record, bootId: state.bootId }], { seconds, needsNetwork });
  await describeNode(plane, job, isNew);
  if (record.role === "worker" && !isNew) await followPodRange(plane, job);
  await uncordon(plane, record.name);
  if (record.role === "master") {
    // An upgrade has got through this master, or was taken back. The next one needs a backup of its own.
    await markShared(plane, { "upgrading-from": undefined });
    await updateBuiltins(plane, job);
  }
  if (needsNetwork) report(record.name, "ready");
  return { identity: plane.identity, dataId: plane.dataId };
}
