import { DEFAULT_CLUSTER_DOMAIN, type NodeOverride, type Spec } from "../model/spec.js";
import { spellRuns } from "../plan/addresses.js";
import { groupsOf, type Inherited } from "./groups.js";
import type { ClusterKeys } from "./schema/cluster.js";

/** Keys that are not named here reach the Spec as they are. */
export function specOf(from: Inherited): Spec {
  const { masters, nodes, groups, master, worker, kubelet, cloudInit, ...ungrouped } = from.cluster;
  const { replace, roll, reboot, patch, renew, rebalance, ...settings } = ungrouped;
  const {
    clusterDomain,
    drain,
    timeouts,
    overrides,
    loadBalancer,
    metrics,
    networkPolicy = true,
    ...same
  } = settings;
  const hasFlannel = same.podNetwork === "flannel" && same.bootstrap === "kubeadm";
  return {
    ...same,
    // Writing the default out is no edit.
    ...(clusterDomain && clusterDomain !== DEFAULT_CLUSTER_DOMAIN && { clusterDomain }),
    ...(loadBalancer && { loadBalancer: { addresses: spellRuns(loadBalancer.addresses) } }),
    ...(metrics && { metrics }),
    ...(networkPolicy && hasFlannel && { networkPolicy }),
    environment: from.environment,
    groups: groupsOf(from),
    drain: { timeoutSeconds: drain.timeout, force: drain.force },
    timeouts: { bootSeconds: timeouts.boot, joinSeconds: timeouts.join, readySeconds: timeouts.ready },
    overrides: Object.fromEntries(Object.entries(overrides).map(([name, keys]) => [name, overrideOf(keys)])),
    requests: {
      replace,
      roll,
      ...(reboot && { reboot }),
      ...(patch && { patch }),
      ...(renew !== undefined && { renew }),
      ...(rebalance !== undefined && { rebalance }),
    },
  };
}

function overrideOf({ allocatable = {}, ...same }: ClusterKeys["overrides"][string]): NodeOverride {
  const { cpu, memory } = allocatable;
  if (cpu === undefined && memory === undefined) return same;
  return { ...same, allocatable: { ...(cpu && { cpuMillis: cpu }), ...(memory && { memoryMiB: memory }) } };
}
