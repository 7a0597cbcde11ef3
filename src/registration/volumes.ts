/** vSphere deletes a VM with all its disks: its own, and those that a storage driver attached. */
import type { KubeNode } from "../clients/kubernetes/node.js";
import { type ApiReader, listOf } from "../clients/kubernetes/reader.js";
import { OperationError } from "../model/errors.js";
import { claimOf, pinnedClaims, type Volume } from "../plan/local-volumes.js";
import { CSI_DRIVER } from "../render/cloud-provider-csi.js";
import { claimsOf, podsOn, scratchClaimsOf } from "./pods.js";
import { waitFor } from "./wait.js";

const VOLUMES = "/api/v1/persistentvolumes";

export const KEEP_OR_DISCARD =
  "Move the data and delete the claim with its volume, or set `localVolumes: discard` on the node's group.";

/** Names the volumes whose data lies on each of these nodes. A node whose Node is gone still counts. */
export async function localVolumesOf(api: ApiReader, names: string[]): Promise<Map<string, string[]>> {
  const held = new Map<string, string[]>();
  const volumes = names.length > 0 ? await listOf<Volume>(api, VOLUMES) : [];
  if (volumes.length === 0) return held;
  const nodes = await listOf<KubeNode>(api, "/api/v1/nodes");
  for (const name of names) {
    const live = nodes.find(({ metadata }) => metadata.name === name);
    const labels = { "kubernetes.io/hostname": name, ...live?.metadata.labels };
    const pods = await podsOn(api, name);
    const scratch = pods.flatMap(scratchClaimsOf);
    const lasting = volumes.filter((volume) => !scratch.includes(claimOf(volume) ?? ""));
    held.set(name, pinnedClaims(lasting, { name, labels }, pods.flatMap(claimsOf)));
  }
  return held;
}

export async function describeLocalVolumes(api: ApiReader, names: string[]): Promise<string[]> {
  return [...(await localVolumesOf(api, names))].flatMap(([name, held]) =>
    held.map((what) => `${name} holds ${what}, which would be erased with its VM`),
  );
}

export async function refuseToEraseVolumes(api: ApiReader, names: string[]): Promise<void> {
  const sentences = await describeLocalVolumes(api, names);
  if (sentences.length > 0) throw new OperationError(`${sentences.join(".\n  ")}.\n  ${KEEP_OR_DISCARD}`);
}

interface Attachment {
  metadata: { name: string };
  spec: { attacher: string; nodeName: string; source: { persistentVolumeName?: string } };
}

export interface AttachedDisk {
  volume: string;
  node: string;
  claim?: string;
  /** The vSphere driver attached it. What another driver attaches need not be a disk of the VM. */
  isVsphere: boolean;
}

/** A volume that many nodes may mount lies elsewhere. Only vSphere's raw block volumes are disks all the same. */
function isShared({ spec }: Volume, isVsphere: boolean): boolean {
  if (isVsphere && spec.volumeMode === "Block") return false;
  return spec.accessModes?.some((mode) => mode.endsWith("Many")) ?? false;
}

export async function attachedDisks(api: ApiReader): Promise<AttachedDisk[]> {
  const attachments = await listOf<Attachment>(api, "/apis/storage.k8s.io/v1/volumeattachments");
  if (attachments.length === 0) return [];
  const volumes = await listOf<Volume>(api, VOLUMES);
  return attachments.flatMap(({ metadata, spec }) => {
    const name = spec.source.persistentVolumeName;
    const volume = volumes.find((each) => each.metadata.name === name);
    const isVsphere = spec.attacher === CSI_DRIVER;
    if (volume && isShared(volume, isVsphere)) return [];
    return {
      volume: name ?? metadata.name,
      node: spec.nodeName,
      claim: volume && claimOf(volume),
      isVsphere,
    };
  });
}

/** Force does not skip this. A DaemonSet's scratch volume is not waited for: it never detaches, and goes with its pod. */
export async function awaitVolumesDetached(api: ApiReader, name: string, seconds: number): Promise<void> {
  await waitFor(`the volumes of ${name} to detach`, seconds, async () => {
    const attached = (await attachedDisks(api)).filter(({ node }) => node === name);
    if (attached.length === 0) return;
    const scratch = (await podsOn(api, name)).flatMap(scratchClaimsOf);
    const held = attached.filter(({ claim = "" }) => !scratch.includes(claim)).map(({ volume }) => volume);
    if (held.length === 0) return;
    throw new OperationError(
      `${held.join(", ")} would be deleted with the VM.\n  Stop the pods that use them, or mend the CSI driver, and run up again.`,
    );
  });
}
