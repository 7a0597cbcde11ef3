import { servingCertificates } from "../../render/metrics.js";
import { ControlPlane } from "../control-plane.js";
import type { Job } from "../job.js";
import { restartKubelet } from "./kubelet.js";

/** Gives a node new serving certificates from the cluster's CA. Their keys never leave it. */
export async function applyServing(job: Job): Promise<void> {
  const { access, briefing, record, host } = job;
  const signer = (await ControlPlane.find(access, { first: record.name })).host;
  for (const { stem: STEM, subject, names, owner, isRequested } of servingCertificates(
    briefing.spec,
    record,
  )) {
    const PUBLIC_KEY = await host.script("serving-key", { STEM });
    const CERTIFICATE = await signer.script("serving-sign", {
      PUBLIC_KEY,
      SUBJECT: subject,
      NAMES: names.join(),
    });
    await host.script("serving-install", { STEM, CERTIFICATE, OWNER: owner, IS_REQUESTED: isRequested });
  }
  await restartKubelet(job);
}
