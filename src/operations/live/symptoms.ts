/** Judges what `drover status` has seen. docs/troubleshooting.md has a remedy for each of these. */
import ipaddr from "ipaddr.js";
import { endingProblems } from "../../health/credentials.js";
import { mendableProblems, notReadyProblems } from "../../health/sight.js";
import type { Problem } from "../../model/errors.js";
import { section } from "../../model/json.js";
import { namesOf } from "../../model/lookup.js";
import type { NodeRecord, Roster } from "../../model/roster.js";
import { plainVersion } from "../../model/sight.js";
import type { Spec } from "../../model/spec.js";
import { overdueAfter } from "../../render/backups.js";
import { isTunnelled } from "../../render/flannel.js";
import type { Sightings } from "./look.js";

const DEFAULT_QUOTA_BYTES = 2 * 2 ** 30;
const FULL_AT = 0.8;
const FREE_ETCD = 'See "etcd is full" in docs/troubleshooting.md.';

function liesIn(bridge: string, range: string): boolean {
  return ipaddr.parseCIDR(bridge)[0].match(ipaddr.parseCIDR(range));
}

function* ownProblems({ name }: NodeRecord, { vitals, sight }: Sightings, now: number): Generator<Problem> {
  const { expiry = {}, stopped = [], bridge } = vitals.get(name) ?? {};
  for (const unit of stopped) {
    const remedy = `Run \`drover ssh ${name} sudo systemctl start ${unit}\`, or see \`drover logs ${name} --unit ${unit}\`.`;
    yield { message: `${name} is not running ${unit}`, remedy };
  }
  const { podRange, hasRole } = sight?.nodes.get(name) ?? {};
  if (hasRole && podRange && bridge && !liesIn(bridge, podRange)) {
    const remedy = `Run \`kubectl delete node ${name}\`, and then \`drover up\`.`;
    yield { message: `${name} has the pod range ${podRange}, and its bridge is at ${bridge}`, remedy };
  }
  yield* endingProblems(name, Object.values(expiry), now);
}

/** Only nodes that have their bridge are judged, as flannel may still be starting on the others. */
export function* routeProblems(
  spec: Spec,
  nodes: NodeRecord[],
  { vitals, sight }: Sightings,
): Generator<Problem> {
  if (spec.podNetwork !== "flannel") return;
  const hasTunnel = isTunnelled(spec);
  const bridged = nodes.flatMap(({ name, address }) => {
    const [bridge, range] = [vitals.get(name)?.bridge, sight?.nodes.get(name)?.podRange];
    return bridge && range && liesIn(bridge, range) ? [{ name, address, range }] : [];
  });
  for (const { name } of bridged) {
    const routes = new Set(vitals.get(name)?.routes);
    // The far end of a tunnel has the first address of its node's range.
    const reaches = ({ range, address }: (typeof bridged)[number]): boolean =>
      routes.has(`${range} via ${address}`) ||
      (hasTunnel && routes.has(`${range} via ${range.split("/")[0]}`));
    const unreached = bridged.filter((other) => other.name !== name && !reaches(other));
    if (unreached.length === 0) continue;
    const remedy = `Run \`kubectl -n kube-system delete pod -l k8s-app=flannel --field-selector spec.nodeName=${name}\`.`;
    yield { message: `${name} has no route to the pods of ${namesOf(unreached)}`, remedy };
  }
}

export function* nodeProblems({ nodes, cluster }: Roster, seen: Sightings, now: number): Generator<Problem> {
  const { sight, vitals } = seen;
  if (sight) yield* [...notReadyProblems(sight, nodes), ...mendableProblems(sight, nodes)];
  for (const node of nodes) {
    const version = sight?.nodes.get(node.name)?.version;
    if (version && plainVersion(version) !== cluster.kubernetesVersion) {
      const message = `${node.name} runs Kubernetes ${version}, not ${cluster.kubernetesVersion}`;
      yield { message, remedy: "See `drover preview`." };
    }
    yield* ownProblems(node, seen, now);
  }
  const blind = nodes.filter(({ name }) => vitals.get(name)?.dnsFails);
  if (blind.length > 0) {
    const remedy = "Mend what else is listed. If that is nothing, restart kube-proxy and CoreDNS.";
    yield { message: `the cluster's DNS does not answer ${namesOf(blind)}`, remedy };
  }
}

export function quotaOf({ kubeadm }: Spec): number {
  const flags = section(section(kubeadm, "etcd"), "local").extraArgs as
    | { name: string; value: string }[]
    | undefined;
  return Number(flags?.findLast(({ name }) => name === "quota-backend-bytes")?.value) || DEFAULT_QUOTA_BYTES;
}

export function* etcdProblems(
  spec: Spec,
  masters: NodeRecord[],
  { etcd, store }: Sightings,
): Generator<Problem> {
  const { alarms = [], bytes = 0 } = store ?? {};
  for (const alarm of alarms) {
    yield alarm === "NOSPACE"
      ? { message: "etcd has the alarm NOSPACE, and takes no write", remedy: FREE_ETCD }
      : { message: `etcd has the alarm ${alarm}`, remedy: "Restore the last backup from before it." };
  }
  const share = bytes / quotaOf(spec);
  if (share >= FULL_AT)
    yield { message: `etcd has used ${Math.round(share * 100)}% of its quota`, remedy: FREE_ETCD };
  // An alarm makes every member say that it is not healthy.
  for (const { name, address } of etcd.filter(({ healthy }) => !healthy && alarms.length === 0)) {
    const remedy = `Bring ${name || "its master"} back, or replace it.`;
    yield { message: `the etcd member at ${address} is not healthy`, remedy };
  }
  for (const { name, address } of etcd.length > 0 ? masters : []) {
    if (!etcd.some((member) => member.address === address))
      yield { message: `${name} is no member of etcd`, remedy: `Run \`drover replace ${name}\`.` };
  }
}

export function endpointProblems(
  { endpoint, bootstrap }: Spec,
  masters: NodeRecord[],
  { vitals }: Sightings,
): Problem[] {
  const reached = masters.filter(({ name }) => vitals.has(name));
  const holders = reached.filter(({ name }) => vitals.get(name)?.holdsEndpoint);
  if (!endpoint || bootstrap === "none" || reached.length === 0 || holders.length === 1) return [];
  if (holders.length > 1) {
    const remedy = "The masters do not hear each other. Mend the network between them, and let VRRP through.";
    return [{ message: `the endpoint ${endpoint} is held by ${namesOf(holders)} at once`, remedy }];
  }
  const remedy = `Run \`drover ssh ${reached[0]?.name} sudo systemctl start keepalived\`, on each master whose API is ready.`;
  return [{ message: `no master that answers holds the endpoint ${endpoint}`, remedy }];
}

export function backupProblems({ backups }: Spec, seen: Sightings, now: number): Problem[] {
  if (!backups || !seen.backups) return [];
  const newest = seen.backups.stored.at(-1);
  if (newest && (now - Date.parse(newest.takenAt)) / 1000 <= overdueAfter(backups)) return [];
  const state = newest ? `the newest is from ${newest.takenAt}` : `${backups.to} has none`;
  const why = seen.backups.failures.map((failure) => `; ${failure}`).join("");
  return [
    {
      message: `a backup is overdue: ${state}${why}`,
      remedy: "See `drover logs MASTER --unit drover-backup`.",
    },
  ];
}
