import { digestOf } from "../../model/digest.js";
import { ENDPOINT_CHECK, keepalivedFile } from "../../render/keepalived.js";
import { scriptText } from "../host.js";
import type { Job } from "../job.js";

/** Gives a master's keepalived its settings, and restarts it if they have changed, which may move the endpoint. */
export function applyEndpoint(job: Job): Promise<void> {
  return runKeepalived(job, true);
}

/** Starts a master's keepalived with the settings that it has. Only one that has none gets today's. */
export function holdEndpoint(job: Job): Promise<void> {
  return runKeepalived(job, false);
}

async function runKeepalived(
  { briefing: { spec }, record, host, state }: Job,
  reconfigure: boolean,
): Promise<void> {
  if (record.role !== "master" || !spec.endpoint) return;
  const settings = keepalivedFile(spec.endpoint, state.networkInterface, spec.routerId);
  await host.script("keepalived", {
    FILES: [{ path: ENDPOINT_CHECK, content: `#!/bin/bash\n${scriptText("may-serve", {})}` }, settings],
    CHECK: ENDPOINT_CHECK,
    MARK: reconfigure && digestOf(settings),
  });
}
