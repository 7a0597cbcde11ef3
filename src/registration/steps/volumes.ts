import { readerOf } from "../../clients/kubernetes/reader.js";
import { messageOf, OperationError } from "../../model/errors.js";
import { DISKS_REFRESHED, ENV } from "../../model/steps.js";
import { type AttachedDisk, attachedDisks } from "../volumes.js";

/** The volume guard's stored delete. It asks the API with the stack's kubeconfig, so it needs no Vault. */
export async function volumes(env: NodeJS.ProcessEnv = process.env): Promise<void> {
  let disks: AttachedDisk[];
  try {
    disks = await attachedDisks(readerOf(env[ENV.kubeconfig] ?? ""));
  } catch (error) {
    // The provider detaches the disks that a refresh has shown it, and with no API none is attached anew.
    if (env[DISKS_REFRESHED]) return;
    throw new OperationError(
      `The API can't say which volumes are attached (${messageOf(error)}), and a VM is deleted with its disks.\n` +
        "  To destroy the cluster, use `drover destroy`: it has vCenter detach them first.",
    );
  }
  const held = disks
    .filter(({ isVsphere }) => isVsphere)
    .map(({ volume, node }) => `\n    ${volume} on ${node}`);
  if (held.length === 0) return;
  throw new OperationError(
    `These volumes are attached, and would be deleted with their VMs:${held.join("")}\n` +
      "  Stop the pods that use them, and run this again. If the CSI driver is beyond repair, power the " +
      "masters off and use `drover destroy`.",
  );
}
