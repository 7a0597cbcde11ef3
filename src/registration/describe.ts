import { registerNode, type WantedNode } from "../clients/kubernetes/node.js";
import { OperationError } from "../model/errors.js";
import { overridesAddresses } from "../model/lookup.js";
import { ENV } from "../model/steps.js";
import type { ControlPlane } from "./control-plane.js";
import type { Job } from "./job.js";
import { waitFor } from "./wait.js";

const UNINITIALIZED = "node.cloudprovider.kubernetes.io/uninitialized";

/** The id by which the CPI finds a Node's VM. `uuid` is the VM's BIOS UUID. */
function providerIdOf(uuid: string): string {
  return `vsphere://${uuid.toLowerCase()}`;
}

/** What is written to a Node by read-modify-write. Its labels and annotations are applied: see parts/labels.ts. */
export function wantedNode({ briefing, record }: Job, isNew: boolean): WantedNode {
  const override = briefing.spec.overrides[record.name] ?? {};
  const machine = briefing.spec.cloudProvider && process.env[ENV.machine];
  const chosen = isNew ? override.providerID : undefined;
  return {
    name: record.name,
    taints: record.taints,
    // It can never change, so a node that has joined gets a chosen one only by a roll.
    providerID: machine ? providerIdOf(machine) : chosen,
    ...(overridesAddresses(override) && {
      internalAddresses: override.internalAddresses?.length ? override.internalAddresses : [record.address],
      externalAddresses: override.externalAddresses ?? [],
      hostnames: [record.name, ...(override.hostnames ?? [])],
    }),
  };
}

export async function describeNode(plane: ControlPlane, job: Job, isNew: boolean): Promise<void> {
  const wanted = wantedNode(job, isNew);
  await registerNode(plane.nodes, wanted);
  if (wanted.hostnames || job.briefing.spec.cloudProvider) await initialise(plane, wanted.name);
}

/**
 * A kubelet that expects a cloud provider taints its new Node. The Node now has its id, address and zone,
 * so it need not stand idle while the CPI or vCenter is down. The CPI may lift the taint at the same time.
 */
function initialise(plane: ControlPlane, name: string): Promise<void> {
  return waitFor(`the taint of ${name} to go`, 30, async () => {
    if (!(await plane.node(name))?.spec?.taints?.some(({ key }) => key === UNINITIALIZED)) return;
    const { exitCode, stderr } = await plane.attempt(["taint", "node", name, `${UNINITIALIZED}-`]);
    if (exitCode !== 0) throw new OperationError(stderr.trim());
  });
}
