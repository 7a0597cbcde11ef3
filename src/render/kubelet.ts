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

type Size = Pick<NodeRecord, "cpus" | "memoryMiB">;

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

/** A user who reserves anything has sized that for the whole node, and some policies need the sums to match. */
export function hasOwnReserve(kubelet: JsonObject = {}): boolean {
  return ["kubeReserved", "systemReserved", "reservedSystemCPUs", "reservedMemory"].some(
    (key) => key in kubelet,
  );
}

/** What pods must leave to the kubelet, containerd and the system. These need more as a node holds more pods. */
export function defaultReserve({ cpus, memoryMiB }: Size): { cpuMillis: number; memoryMiB: number } {
  return {
    cpuMillis: 50 + 10 * cpus,
    memoryMiB: Math.round(Math.min(memoryMiB / 4, 256 + memoryMiB * 0.04, 4096)),
  };
}

/** drover's own settings, less those that would clash with the user's. */
function defaultsFor(size: Size, kubelet: JsonObject, allocatable: NodeOverride["allocatable"]): JsonObject {
  const { cpuMillis, memoryMiB } = defaultReserve(size);
  const kubeReserved = {
    ...(allocatable?.cpuMillis === undefined && { cpu: `${cpuMillis}m` }),
    ...(allocatable?.memoryMiB === undefined && { memory: `${memoryMiB}Mi` }),
  };
  // Ubuntu lets nothing delay a shutdown for longer.
  const shutdown = { shutdownGracePeriod: "30s", shutdownGracePeriodCriticalPods: "10s" };
  return {
    enableProfilingHandler: false,
    ...(!hasOwnReserve(kubelet) && { kubeReserved }),
    ...(!Object.keys(kubelet).some((key) => key.startsWith("shutdownGrace")) && shutdown),
  };
}

/** Whether the kubelet gives pods CPUs or memory of their own, and so has to share them out anew after a resize. */
export function pinsResources({ cpuManagerPolicy, memoryManagerPolicy }: JsonObject = {}): boolean {
  return cpuManagerPolicy === "static" || memoryManagerPolicy === "Static";
}

/** `memoryKiB` is what the guest's kernel reports, which is less than the VM has. */
export function kubeletFiles(
  spec: Spec,
  record: Pick<NodeRecord, "name" | "group" | "address"> & Size,
  memoryKiB: number,
): NodeFile[] {
  const override = spec.overrides[record.name];
  const kubelet = spec.groups.find(({ name }) => name === record.group)?.kubelet ?? {};
  const patch = deepMerge(
    [
      { ...defaultsFor(record, kubelet, override?.allocatable), ...inKeyOrder(kubelet) },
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
