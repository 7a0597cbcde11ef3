// A model of the scheduler's filters.

import type { NodeRecord } from "../../model/roster.js";
import { defaultReserve } from "../../render/kubelet.js";
import { HOSTNAME, holds, type Pod, type Resources, type SchedulerHost, selects } from "./snapshot.js";

const MIB = 1024 * 1024 * 1000;

function tolerates(
  { tolerations }: Pod,
  { key, value = "", effect }: SchedulerHost["taints"][number],
): boolean {
  return (
    effect === "PreferNoSchedule" ||
    tolerations.some(
      (each) =>
        (!each.effect || each.effect === effect) &&
        (!each.key || each.key === key) &&
        (each.operator === "Exists" || (each.value ?? "") === value),
    )
  );
}

function clash(a: Pod, b: Pod): boolean {
  const shuns = (one: Pod, other: Pod): boolean =>
    one.shuns.some((selector) => selects(selector, other.labels));
  return (
    a.hostPorts.some((port) => b.hostPorts.includes(port)) ||
    (a.namespace === b.namespace && (shuns(a, b) || shuns(b, a)))
  );
}

function admits(host: SchedulerHost, pod: Pod): boolean {
  const matches = pod.nodeTerms?.some(
    ({ matchExpressions = [], matchFields = [] }) =>
      matchExpressions.length + matchFields.length > 0 &&
      matchExpressions.every((each) => holds(each, host.labels)) &&
      matchFields.every((each) => holds(each, { "metadata.name": host.name })),
  );
  return (
    host.ready &&
    !host.cordoned &&
    matches !== false &&
    selects({ matchLabels: pod.nodeSelector }, host.labels) &&
    host.taints.every((taint) => tolerates(pod, taint))
  );
}

/** What is left of a resource once the host has this pod too. */
function spare({ allocatable, pods }: SchedulerHost, pod: Pod, resource: string): number {
  return pods.reduce(
    (left, { requests }) => left - (requests[resource] ?? 0),
    (allocatable[resource] ?? 0) - (pod.requests[resource] ?? 0),
  );
}

function needsOf({ requests }: Pod): string[] {
  return Object.keys(requests).filter((resource) => requests[resource] !== 0);
}

export function fits(host: SchedulerHost, pod: Pod): boolean {
  return (
    admits(host, pod) &&
    needsOf(pod).every((resource) => spare(host, pod, resource) >= 0) &&
    !host.pods.some((other) => clash(pod, other))
  );
}

/** Adds each pod, the largest first, to the first host that it fits. Returns those that fit none. */
export function seat(pods: Pod[], hosts: SchedulerHost[]): Pod[] {
  const larger = (resource: string, a: Pod, b: Pod): number =>
    (b.requests[resource] ?? 0) - (a.requests[resource] ?? 0);
  return pods
    .toSorted((a, b) => larger("cpu", a, b) || larger("memory", a, b))
    .filter((pod) => !hosts.find((host) => fits(host, pod))?.pods.push(pod));
}

/** The fewest of `others` that could take the room which `pod` needs on this host. */
function toCrowdOut(host: SchedulerHost, pod: Pod, others: Pod[]): number {
  if (others.some((other) => clash(pod, other))) return 1;
  const counts = needsOf(pod).map((resource) => {
    let left = spare(host, pod, resource);
    const largestFirst = others.map(({ requests }) => requests[resource] ?? 0).sort((a, b) => b - a);
    const overflows = largestFirst.findIndex((amount) => {
      left -= amount;
      return left < 0;
    });
    return overflows < 0 ? Infinity : overflows + 1;
  });
  return Math.min(...counts);
}

/**
 * Whether a host's pods find room on the rest, in whatever order and places the scheduler chooses. One
 * packing that works is not enough: the scheduler might pick another, and the node would be asked for again.
 */
export function canVacate(host: SchedulerHost, hosts: SchedulerHost[]): boolean {
  const moving = host.pods.filter(({ daemon }) => !daemon);
  return moving.every((pod) => {
    if (pod.pinned) return false;
    const others = moving.filter((other) => other !== pod);
    let needed = 0;
    return hosts.some((target) => {
      if (target !== host && fits(target, pod)) needed += toCrowdOut(target, pod, others);
      return needed > others.length;
    });
  });
}

/** A node that is yet to come. It is like `sibling`, a living one of its group, or else is guessed low from its VM. */
export function blankHost(
  record: NodeRecord,
  sibling: SchedulerHost | undefined,
  anyWorker: SchedulerHost | undefined,
): SchedulerHost {
  const reserve = defaultReserve(record);
  const guess: Resources = {
    cpu: record.cpus * 1000 - reserve.cpuMillis,
    // The kernel keeps some, and the kubelet evicts before the last 100 MiB are used.
    memory: Math.floor(record.memoryMiB * 0.94 - reserve.memoryMiB - 100) * MIB,
    "ephemeral-storage": Math.floor((record.diskGiB ?? 10) * 0.8 * 1024) * MIB,
    pods: 110_000,
  };
  const model = sibling ?? anyWorker;
  const daemons = model?.pods.filter(({ daemon }) => daemon) ?? [];
  const system = Object.entries(model?.labels ?? {}).filter(([key]) =>
    /^(beta\.)?kubernetes\.io\/(os|arch)$/.test(key),
  );
  return {
    name: record.name,
    ready: true,
    cordoned: false,
    labels: { ...Object.fromEntries(system), [HOSTNAME]: record.name, ...record.labels },
    taints: record.taints,
    allocatable: sibling?.allocatable ?? guess,
    pods: daemons,
  };
}
