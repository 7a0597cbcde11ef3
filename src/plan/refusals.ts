import type { Problem } from "../model/errors.js";
import { groupBy, groupKey, namesOf, overrideOf } from "../model/lookup.js";
import type { NodeRecord, Roster } from "../model/roster.js";
import type { Spec } from "../model/spec.js";
import { isIn, runsOf, toNumber } from "./addresses.js";
import { dataPlaceOf } from "./data-place.js";
import { differingKeys, type Fingerprints } from "./fingerprint.js";
import { KEYS } from "./keys.js";
import { clusterSettings, fixedOf, restartSettings } from "./settings.js";

export function countRefusals(spec: Spec): Problem[] {
  return spec.groups.flatMap(({ name, count, min = 0, max = count }) => {
    if (count >= min && count <= max) return [];
    const [side, bound, value] = count < min ? ["below", "min", min] : ["above", "max", max];
    const message = `${count} nodes in the group ${name} is ${side} its ${bound} of ${value}`;
    return [{ key: groupKey(name, "count"), message, remedy: `Choose another count, or change ${bound}.` }];
  });
}

export function endpointRefusals(spec: Spec): Problem[] {
  const masters = spec.groups.find(({ role }) => role === "master")?.count ?? 0;
  if (masters < 2 || spec.endpoint || spec.externalEndpoint || spec.bootstrap === "none") return [];
  return [
    {
      key: "cluster.masters",
      message: `${masters} masters need an endpoint`,
      remedy:
        "Set endpoint to a free address of the node subnet, or externalEndpoint to a load balancer. " +
        "A cluster that was made with neither can never take a second master.",
    },
  ];
}

/** Edits that a cluster with nodes can't follow. */
export function editRefusals(spec: Spec, previous: Roster, staying: NodeRecord[]): Problem[] {
  return [
    ...fixedRefusals(spec, previous),
    ...mountRefusals(spec, previous),
    ...poolRefusals(spec, staying),
    ...loadBalancerRefusals(spec, previous),
  ];
}

function fixedRefusals(spec: Spec, { cluster }: Roster): Problem[] {
  const settings = clusterSettings(spec);
  const today: Fingerprints = { ...settings, ...fixedOf(spec) };
  // A fixed key that is kept among the settings counts as unchanged where a roster lacks it.
  const recorded: Fingerprints = { ...settings, ...cluster.settings, ...cluster.fixed };
  return KEYS.filter(({ change, fingerprint }) => change === "fixed" && fingerprint)
    .map(({ paths, name, storedAs = name }) => ({
      key: paths[0],
      before: recorded[storedAs],
      after: today[storedAs],
    }))
    .filter(({ before, after }) => before !== after)
    .map(({ key, before, after }) => ({
      key,
      message: `is fixed once the cluster exists, and can't change from ${before ?? "none"} to ${after ?? "none"}`,
      remedy: `${before ? `Put ${before} back` : "Take it out again"}, or make a new cluster in another stack.`,
    }));
}

export function dataPlaceRefusals(spec: Spec, { cluster, nodes }: Roster): Problem[] {
  const masters = nodes.filter(({ role }) => role === "master");
  const runsTodays = (master: NodeRecord): boolean =>
    !differingKeys(master.settings, restartSettings(spec, master)).includes("kubeadm");
  // A roster need not record the place. If its masters run today's `kubeadm` settings, nothing moves.
  if (!cluster.dataPlace && masters.every(runsTodays)) return [];
  const [before, after] = [cluster.dataPlace ?? {}, dataPlaceOf(spec)];
  return differingKeys(before, after).map((key) => ({
    key: `cluster.kubeadm.${key}`,
    message:
      `says where the cluster's data lies, and can't change from ${before[key] ?? "the default"} to ` +
      `${after[key] ?? "the default"}: the control plane would start empty`,
    remedy:
      `${before[key] ? `Put ${before[key]} back` : "Take it out again"}. ` +
      "To move the data, run `drover backup`, then make this edit and run `drover restore`.",
  }));
}

function mountRefusals(spec: Spec, { cluster }: Roster): Problem[] {
  const { userMount } = spec.environment.vault;
  if (cluster.userMounts.includes(userMount)) return [];
  return [
    {
      key: "env.vault.userMount",
      message: `the nodes do not trust the CA of ${userMount} yet, so drover would be locked out`,
      remedy: `Keep the old userMount, add ${userMount} to trustedUserMounts and apply. Then switch.`,
    },
  ];
}

/** A living node keeps its address, which its group's settings may no longer show. */
function loadBalancerRefusals({ loadBalancer }: Spec, { cluster, nodes }: Roster): Problem[] {
  const runs = runsOf(loadBalancer?.addresses ?? []);
  return [...nodes, ...cluster.abandoned]
    .filter(({ address }) => runs.some((run) => isIn(run, toNumber(address))))
    .map(({ name, address }) => ({
      key: "cluster.loadBalancer.addresses",
      message: `${address} is the address of ${name}`,
      remedy: "Leave it out, or take that node out in an earlier run.",
    }));
}

/** A pool may go along with its last nodes, so that the old file takes back an edit that brought both. */
function poolRefusals(spec: Spec, staying: NodeRecord[]): Problem[] {
  const pools = new Set(spec.environment.pools.map(({ name }) => name));
  const stranded = staying.filter(({ pool }) => !pools.has(pool));
  return [...groupBy(stranded, ({ pool }) => pool)].map(([pool, members]) => ({
    key: "env.pools",
    message: `the pool ${pool} is no longer listed, but still has ${namesOf(members)}`,
    remedy:
      "Put it back with weight: 0, list its nodes in remove and apply; then take it out. " +
      "If its host is dead, put it back with lost: true instead.",
  }));
}

/** The cluster's data lives on its masters, so one of them has to be there at every moment. */
export function masterRefusals(
  spec: Spec,
  before: NodeRecord[],
  staying: NodeRecord[],
  replaced: Set<string>,
): Problem[] {
  const masters = before.filter(({ role }) => role === "master");
  const [first, second] = staying.filter(({ role }) => role === "master");
  if (masters.length > 0 && !first) {
    const who = masters.length === 1 ? "the only master" : "every master";
    return [
      {
        key: "cluster.remove",
        message: `${who} (${namesOf(masters)}) would go, and the cluster's data with it`,
        remedy: "Add masters in one run and remove these in the next. If they are dead, use drover restore.",
      },
    ];
  }
  if (!first || second || !replaced.has(first.name)) return [];
  return [
    {
      key: `cluster.${spec.requests.replace[first.name] === undefined ? "roll" : "replace"}`,
      message: `${first.name} is the only master, and replacing it would lose the cluster's data`,
      remedy: "Take the request out and grow to 3 masters first, or use drover backup and drover restore.",
    },
  ];
}

/** A new master gets the cluster's data from a living one. */
export function lostDataRefusals(staying: NodeRecord[], hasData: (master: NodeRecord) => boolean): Problem[] {
  const masters = staying.filter(({ role }) => role === "master");
  if (masters.length === 0 || masters.some(hasData)) return [];
  return [
    {
      key: "cluster.masters",
      message: `no master has a VM any more (${namesOf(masters)}), so a new one would have no cluster to join`,
      remedy: "Run `drover restore` with a backup. If the VMs do exist, check the vCenter login's rights.",
    },
  ];
}

/** `kept` are the last records of the nodes that keep their VM. */
export function diskRefusals(spec: Spec, kept: NodeRecord[]): Problem[] {
  const byGroup = groupBy(kept, ({ group }) => group);
  return spec.groups.flatMap(({ name, diskGiB }) => {
    const larger = byGroup
      .get(name)
      ?.filter((node) => diskGiB !== undefined && (node.diskGiB ?? 0) > diskGiB);
    if (!larger?.length) return [];
    const largest = Math.max(...larger.map((node) => node.diskGiB ?? 0));
    return {
      key: groupKey(name, "disk"),
      message: `a disk can't shrink from ${largest}Gi to ${diskGiB}Gi (${namesOf(larger)})`,
      remedy: `Keep ${largest}Gi or more, or list these nodes in replace in the same edit.`,
    };
  });
}

export function overrideRefusals(spec: Spec, nodes: Pick<NodeRecord, "name" | "role">[]): Problem[] {
  return nodes
    .filter((node) => node.role === "master" && overrideOf(spec, node).podCIDR)
    .map(({ name }) => ({
      key: `cluster.overrides.${name}.podCIDR`,
      message: `${name} is a master, and only a worker's pod range can be chosen`,
      remedy: "Take podCIDR out: Kubernetes gives each master a range of podSubnet.",
    }));
}
