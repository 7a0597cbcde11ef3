import { deepMerge } from "../model/json.js";
import { overridesAddresses } from "../model/lookup.js";
import type { NodeRecord } from "../model/roster.js";
import type { JsonObject, NodeOverride, Spec } from "../model/spec.js";
import { lines, type NodeFile } from "./files.js";
import { inKeyOrder } from "./order.js";

/** Each node's kubelet settings are a kubeadm patch, so they differ by group and outlast an upgrade. */
export const PATCHES = "/etc/drover/patches";

/** The kubelet's default `evictionHard` for memory, which it also takes off allocatable. */
const EVICTION_MIB = 100;

/** The kubelet writes allocatable itself, so the way to set it is to reserve the rest. */
function reserved(
  record: Pick<NodeRecord, "cpus">,
  memoryKiB: number,
  wanted: NodeOverride["allocatable"],
): JsonObject {
  if (!wanted) return {};
  const { cpuMillis, memoryMiB } = wanted;
  return {
    systemReserved: {
      ...(cpuMillis !== undefined && { cpu: `${Math.max(0, record.cpus * 1000 - cpuMillis)}m` }),
      ...(memoryMiB !== undefined && {
        memory: `${Math.max(0, memoryKiB - (memoryMiB + EVICTION_MIB) * 1024)}Ki`,
      }),
    },
  };
}

/** Whether the kubelet gives pods CPUs or memory of their own, and so has to share them out anew after a resize. */
export function pinsResources({ cpuManagerPolicy, memoryManagerPolicy }: JsonObject = {}): boolean {
  return cpuManagerPolicy === "static" || memoryManagerPolicy === "Static";
}

/** `memoryKiB` is what the guest's kernel reports, which is less than the VM has. */
export function kubeletFiles(
  spec: Spec,
  record: Pick<NodeRecord, "name" | "group" | "address" | "cpus">,
  memoryKiB: number,
): NodeFile[] {
  const override = spec.overrides[record.name];
  const group = spec.groups.find(({ name }) => name === record.group);
  const patch = deepMerge(
    [
      { enableProfilingHandler: false, ...inKeyOrder(group?.kubelet ?? {}) },
      reserved(record, memoryKiB, override?.allocatable),
    ],
    { lists: "join" },
  );
  // Only a kubelet that expects a cloud provider leaves the Node's addresses to someone else.
  const flags = [
    `--node-ip=${record.address}`,
    ...(spec.cloudProvider || overridesAddresses(override) ? ["--cloud-provider=external"] : []),
  ];
  // The size is noted so that a resize changes the files, and with them the node's mark.
  const size =
    pinsResources(patch) && `# For ${record.cpus} CPUs and ${Math.round(memoryKiB / 2 ** 17) * 128} MiB`;
  return [
    { path: `${PATCHES}/kubeletconfiguration+merge.json`, content: JSON.stringify(patch) },
    { path: "/etc/drover/kubelet.env", content: lines(size, `DROVER_KUBELET_ARGS="${flags.join(" ")}"`) },
  ];
}
