/** Limits that the nodes which join in a run must keep. They join before any leaves. */
import type { Problem } from "../model/errors.js";
import { section } from "../model/json.js";
import { groupKey } from "../model/lookup.js";
import type { Spec } from "../model/spec.js";
import { flagsOf } from "../render/api-server.js";
import { blockOf } from "./addresses.js";
import type { Identity, Membership } from "./membership.js";
import type { NodePlan } from "./node-work.js";

/** The size of each node's range of `podSubnet`, and for how many nodes there is one. */
export function podRoomOf({ kubeadm, podSubnet }: Spec): { bits: number; nodes: number } {
  const flags = flagsOf(section(kubeadm, "controllerManager"));
  const bits = Number(flags.find(({ name }) => /^node-cidr-mask-size(-ipv4)?$/.test(name))?.value) || 24;
  return { bits, nodes: Math.floor(2 ** (bits - blockOf(podSubnet).bits)) };
}

export function peakRefusals(spec: Spec, { staying, leavers, arrivals }: Membership): Problem[] {
  // An index can pass the group's count, as those of leavers and of removed nodes are skipped.
  const problems: Problem[] = arrivals
    .filter(({ name, fqdn }) => name.length > 63 || fqdn.length > 253)
    .map(({ name, group }) => ({
      key: groupKey(group, "name"),
      message: `gives the new node ${name} too long a name`,
      remedy: "Shorten the pattern. Living nodes keep their names.",
    }));
  const [room, peak] = [podRoomOf(spec).nodes, staying.length + leavers.length + arrivals.length];
  if (arrivals.length === 0 || peak <= room || spec.bootstrap === "none") return problems;
  const remedy =
    leavers.length > 0
      ? "New nodes join before any leaves. Let nodes go in one run, with a lower count, and add others in the next."
      : "Lower the count, or the max of a group that is autoscaled.";
  const message = `${spec.podSubnet} has ranges for ${room} nodes, and during this run there would be ${peak}`;
  return [...problems, { key: "cluster.podSubnet", message, remedy }];
}

/** What kubeadm's preflight checks ask of a master, by their names. It counts the memory that the guest sees. */
export function smallMasterFaults({ groups, bootstrap, ignorePreflightErrors = [] }: Spec): Problem[] {
  const masters = groups.find(({ role }) => role === "master");
  if (!masters || bootstrap === "none") return [];
  const { cpus, memoryMiB } = masters;
  const checks = [
    {
      name: "NumCPU",
      key: "cpus",
      isShort: cpus < 2,
      message: `kubeadm wants 2 CPUs on a master, and these have ${cpus}`,
    },
    {
      name: "Mem",
      key: "memory",
      isShort: memoryMiB < 1800,
      message: `kubeadm wants 1700Mi on a master besides the kernel's own, and these have ${memoryMiB}Mi`,
    },
  ];
  return checks
    .filter(
      ({ name, isShort }) =>
        isShort && !ignorePreflightErrors.some((each) => each.toLowerCase() === name.toLowerCase()),
    )
    .map(({ name, key, message }) => ({
      key: groupKey(masters.name, key),
      message,
      remedy: `Raise it, or list ${name} in ignorePreflightErrors.`,
    }));
}

/** A master that runs is not checked again, so only one that is to join is refused. */
export function smallMasterRefusals(spec: Spec, arrivals: Identity[], stayers: NodePlan[]): Problem[] {
  const joining = [...arrivals, ...stayers.flatMap(({ record, work }) => (work.joins ? record : []))];
  return joining.some(({ role }) => role === "master") ? smallMasterFaults(spec) : [];
}
