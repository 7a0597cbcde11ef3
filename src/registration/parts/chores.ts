/**
 * The parts `patch` and `reboot`. Each one's mark holds a digest of its requests, and then the id of the boot that must end
 * before it counts as done. So a step that is run again neither skips a reboot nor repeats one.
 */
import { digestOf } from "../../model/digest.js";
import { OperationError } from "../../model/errors.js";
import type { Chore } from "../../model/spec.js";
import { workOf } from "../briefing.js";
import type { Job } from "../job.js";
import type { Login } from "../login.js";
import { report } from "../progress.js";
import { waitFor } from "../wait.js";
import { thenInspect } from "./trial.js";

function markOf({ record }: Job, chore: Chore): string {
  const own = Object.entries(record.chores ?? {}).filter(([key]) => key.startsWith(`${chore}.`));
  return digestOf(own.sort());
}

/** A chore is due only where the plan has it. No node is behind for lack of one. */
export function isChoreDue(job: Job, chore: Chore): boolean {
  const { briefing, record, state } = job;
  const [mark, boot] = state.applied[chore]?.split(" ") ?? [];
  const isPlanned = workOf(briefing, record.name).parts.includes(chore);
  return isPlanned && (mark !== markOf(job, chore) || boot === state.bootId);
}

export async function downloadUpdates({ host, briefing }: Job): Promise<void> {
  await host.script("patch", { MARK: "", ONLY_DOWNLOAD: true }, briefing.spec.timeouts.joinSeconds);
}

/** The node serves meanwhile. If the updates need a reboot, `patch` is still due after this. */
export async function installUpdates(job: Job): Promise<void> {
  const { host, briefing, record, state } = job;
  const MARK = markOf(job, "patch");
  if (state.applied.patch?.startsWith(MARK)) return;
  const seconds = briefing.spec.timeouts.joinSeconds;
  report(record.name, "patching");
  await thenInspect(job, async () => {
    // A node of release 0.1.0 has no holds yet, and an update of its containerd would restart that with no drain.
    await host.script("updates", {}, seconds);
    const held = (await host.script("patch", { MARK, ONLY_DOWNLOAD: false }, seconds)).trim();
    if (held) report(record.name, "warning", `these packages are held, and stay as they are: ${held}`);
  });
}

/** Ends with a login to the new boot. */
export async function reboot(login: Login): Promise<void> {
  const { job } = login;
  const { access, briefing, record, host, state } = job;
  report(record.name, "rebooting");
  await host.script("reboot", { MARK: isChoreDue(job, "reboot") && markOf(job, "reboot") });
  await waitFor(`${record.name} to reboot`, briefing.spec.timeouts.bootSeconds, async () => {
    await access.disconnect(record);
    await login.awaitBoot();
    if (login.job.state.bootId === state.bootId) throw new OperationError("it has not gone down");
  });
}
