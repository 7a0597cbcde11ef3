import { readFileSync } from "node:fs";
import { DroverError, OperationError } from "../../model/errors.js";
import type { NodeRecord, Roster } from "../../model/roster.js";
import { type Spread, spreadOf } from "../../plan/index.js";
import type { Access } from "../../registration/access.js";
import { ControlPlane, type LiveNode } from "../../registration/control-plane.js";
import { etcdMembers } from "../../registration/etcd.js";
import { inspect, whyForeign } from "../../registration/inspect.js";
import type { Member } from "../../registration/quorum.js";
import { throwIfCancelled } from "../errors.js";
import type { RunOptions } from "../events.js";
import type { StackTarget } from "../source.js";
import { withAccess, withCluster } from "./cluster-access.js";

/** The earliest expiry of each kind, as ISO times. */
export interface Expiry {
  ssh?: string;
  kubernetes?: string;
}

export interface NodeStatus extends Pick<NodeRecord, "name" | "role" | "group" | "pool" | "address"> {
  /** "missing" has no Node object. "unknown" is for when the API was not asked or did not answer. */
  state: "Ready" | "NotReady" | "missing" | "unknown";
  cordoned: boolean;
  /** What its kubelet reports. */
  version?: string;
  /** Whether drover could log in. */
  reachable: boolean;
  certificates: Expiry;
}

export interface ClusterStatus {
  name: string;
  endpoint?: string;
  kubernetesVersion: string;
  nodes: NodeStatus[];
  spread: Spread;
  etcd: Member[];
  /** All that is unwell. Empty for a healthy cluster. */
  problems: string[];
}

/** What could be learnt from the running cluster. */
export interface Sightings {
  nodes?: LiveNode[];
  etcd: Member[];
  /** By the name of each node that was reached. */
  expiry: Map<string, Expiry>;
  failures: string[];
}

const LOGINS_AT_ONCE = 16;
const RENEW_WITHIN_DAYS = 30;

async function expiryOf(access: Access, node: NodeRecord): Promise<Expiry> {
  const host = await access.connect(node);
  const input = readFileSync(new URL("./expiry.sh", import.meta.url), "utf8");
  const lines = (await host.run("reading certificates", ["bash", "-s"], { seconds: 30, input })).matchAll(
    /^(\w+) (\d+)$/gm,
  );
  const latestFirst = [...lines].sort((a, b) => Number(b[2]) - Number(a[2]));
  return Object.fromEntries(
    latestFirst.map(([, kind, time]) => [kind, new Date(Number(time) * 1000).toISOString()]),
  );
}

async function refuseIfForeign(access: Access, master: NodeRecord): Promise<void> {
  const state = await inspect(await access.connect(master));
  const foreign = state.applied.joined && whyForeign(state, access.contact);
  if (foreign) throw new OperationError(`It ${foreign}.`);
}

async function look(access: Access, roster: Roster, seen: Sightings, signal?: AbortSignal): Promise<void> {
  const noting = (subject: string) => (error: unknown) => {
    if (!(error instanceof DroverError)) throw error;
    seen.failures.push(`${subject}: ${error.message}`);
  };
  const waiting = [...roster.nodes];
  const inspectQueued = async (): Promise<void> => {
    for (let node = waiting.shift(); node && !signal?.aborted; node = waiting.shift()) {
      const expiry = await expiryOf(access, node).catch(noting(node.name));
      if (expiry) seen.expiry.set(node.name, expiry);
      if (node.role === "worker") await access.disconnect(node);
    }
  };
  await Promise.all(Array.from({ length: LOGINS_AT_ONCE }, inspectQueued));
  if (roster.cluster.fixed.bootstrap === "none" || signal?.aborted) return;
  const masters = roster.nodes.filter(({ name, role }) => role === "master" && seen.expiry.has(name));
  for (const master of masters) await refuseIfForeign(access, master).catch(noting(master.name));
  const plane = await ControlPlane.find(access, { first: masters[0]?.name, seconds: 0 }).catch(noting("API"));
  if (!plane) return;
  seen.nodes = (await plane.get<{ items: LiveNode[] }>("/api/v1/nodes").catch(noting("API")))?.items;
  seen.etcd = (await etcdMembers(plane.host).catch(noting("etcd"))) ?? [];
}

export function statusOf(roster: Roster, seen: Sightings, now = Date.now()): ClusterStatus {
  const byName = new Map(seen.nodes?.map((node) => [node.metadata.name, node]));
  // The nodes are sorted, because the state has them in the order in which the engine happened to finish them.
  const inOrder = roster.nodes.toSorted(
    (a, b) => a.role.localeCompare(b.role) || a.group.localeCompare(b.group) || a.index - b.index,
  );
  const nodes = inOrder.map(({ name, role, group, pool, address }): NodeStatus => {
    const live = byName.get(name);
    const ready = live?.status?.conditions?.some(({ type, status }) => type === "Ready" && status === "True");
    const absent = seen.nodes ? "missing" : "unknown";
    return {
      ...{ name, role, group, pool, address },
      state: live ? (ready ? "Ready" : "NotReady") : absent,
      cordoned: live?.spec?.unschedulable ?? false,
      version: live?.status?.nodeInfo?.kubeletVersion.replace(/^v/, ""),
      reachable: seen.expiry.has(name),
      certificates: seen.expiry.get(name) ?? {},
    };
  });
  const masters = nodes.filter(({ role }) => role === "master");
  const soon = now + RENEW_WITHIN_DAYS * 86_400_000;
  const expiring = nodes.filter(({ certificates }) =>
    Object.values(certificates).some((time) => Date.parse(time) < soon),
  );
  const outsiders =
    seen.etcd.length > 0
      ? masters.filter(({ address }) => !seen.etcd.some((member) => member.address === address))
      : [];
  const { fixed, kubernetesVersion } = roster.cluster;
  const onOtherVersion = nodes.filter(
    ({ version }) => version && version.replace(/[-+].*/, "") !== kubernetesVersion,
  );
  const problems = [
    ...seen.failures,
    ...nodes
      .filter(({ state }) => state === "NotReady" || state === "missing")
      .map(({ name, state }) => `${name} is ${state}. See \`drover logs ${name}\`.`),
    ...seen.etcd
      .filter(({ healthy }) => !healthy)
      .map(({ address }) => `The etcd member at ${address} is not healthy.`),
    ...outsiders.map(({ name }) => `${name} is no member of etcd. Run \`drover replace ${name}\`.`),
    ...onOtherVersion.map(
      ({ name, version }) =>
        `${name} runs Kubernetes ${version}, not ${kubernetesVersion}. See \`drover preview\`.`,
    ),
    ...expiring.map(
      ({ name }) =>
        `A certificate of ${name} has less than ${RENEW_WITHIN_DAYS} days left. Run \`drover renew\`.`,
    ),
  ];
  const endpoint = fixed.endpoint ?? fixed.externalEndpoint ?? masters[0]?.address;
  return {
    name: fixed.name,
    endpoint,
    kubernetesVersion,
    nodes,
    spread: spreadOf(roster),
    etcd: seen.etcd,
    problems,
  };
}

/** The roster, and what the nodes say. What does not answer is among the problems, and is no error. */
export function status(target: StackTarget, options: RunOptions = {}): Promise<ClusterStatus> {
  return withCluster(target, options, async (cluster) => {
    const seen: Sightings = { etcd: [], expiry: new Map(), failures: [] };
    await withAccess(cluster, (access) => look(access, cluster.roster, seen, options.signal)).catch(
      (error: unknown) => {
        if (!(error instanceof DroverError)) throw error;
        seen.failures.push(error.message);
      },
    );
    throwIfCancelled(options.signal);
    return statusOf(cluster.roster, seen);
  });
}
