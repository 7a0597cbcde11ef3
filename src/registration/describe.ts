import { registerNode, type WantedNode } from "../clients/kubernetes/node.js";
import { overridesAddresses } from "../render/kubelet.js";
import type { ControlPlane } from "./control-plane.js";
import type { Job } from "./job.js";

const UNINITIALIZED = "node.cloudprovider.kubernetes.io/uninitialized";

/** What the registration owns on a Node. Labels and annotations are the NodePatch's. */
export function wantedNode({ briefing, record }: Job, isNew: boolean): WantedNode {
  const override = briefing.spec.overrides[record.name] ?? {};
  return {
    name: record.name,
    taints: record.taints,
    // It can never change, so a node that has joined gets a new one only by a roll.
    providerID: isNew ? override.providerID : undefined,
    ...(overridesAddresses(override) && {
      internalAddresses: override.internalAddresses?.length ? override.internalAddresses : [record.address],
      externalAddresses: override.externalAddresses ?? [],
      hostnames: [record.name, ...(override.hostnames ?? [])],
    }),
  };
}

export async function describeNode(plane: ControlPlane, job: Job, isNew: boolean): Promise<void> {
  const wanted = wantedNode(job, isNew);
  const { node } = await registerNode(plane.nodes, wanted);
  // The kubelet sets this when it registers itself and expects a cloud provider. Here drover is that.
  if (wanted.hostnames && node.spec?.taints?.some(({ key }) => key === UNINITIALIZED)) {
    await plane.kubectl(["taint", "node", wanted.name, `${UNINITIALIZED}-`]);
  }
}
