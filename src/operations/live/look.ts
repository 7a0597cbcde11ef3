/** Gathers what `drover status` judges, over SSH. It needs no route to the API, and no stored credential. */
import pLimit from "p-limit";
import { findIn } from "../../clients/kubernetes/reader.js";
import { goneObjects, goneProblems } from "../../health/objects.js";
import { readSight } from "../../health/sight.js";
import { workloadProblems, workloadsOf } from "../../health/workloads.js";
import type { StoredBackup } from "../../model/backup.js";
import { DroverError, OperationError, type Problem } from "../../model/errors.js";
import type { NodeRecord } from "../../model/roster.js";
import type { ClusterSight } from "../../model/sight.js";
import { clusterDomainOf } from "../../model/spec.js";
import type { Access } from "../../registration/access.js";
import { DNS_SERVICE, wantedBuiltins } from "../../registration/builtin-objects.js";
import { ControlPlane } from "../../registration/control-plane.js";
import { type EtcdStore, etcdMembers, etcdStore } from "../../registration/etcd.js";
import type { Host, Variables } from "../../registration/host.js";
import { inspect, whyForeign } from "../../registration/inspect.js";
import { listThrough } from "../../registration/parts/backups.js";
import type { Member } from "../../registration/quorum.js";
import type { Previous } from "../../state/previous.js";
import type { ClusterState } from "../state.js";

/** The earliest expiry of each kind, as ISO times. */
export interface Expiry {
  ssh?: string;
  kubernetes?: string;
}

/** What a node says of itself. */
export interface Vitals {
  expiry: Expiry;
  /** Of containerd and the kubelet, those that do not run. */
  stopped: string[];
  holdsEndpoint: boolean;
  /** The address of flannel's bridge, with its prefix length. */
  bridge?: string;
  /** Where flannel has run, the routes through other machines, each as "RANGE via ADDRESS". */
  routes: string[];
  dnsFails: boolean;
}

/** What could be learnt from the running cluster. */
export interface Sightings {
  sight?: ClusterSight;
  etcd: Member[];
  store?: EtcdStore;
  /** By the name of each node that was reached. */
  vitals: Map<string, Vitals>;
  workloads: Problem[];
  /** The cluster's own scheduled backups, oldest first, if a master could list them. `failures` are of the masters' last tries. */
  backups?: { stored: StoredBackup[]; failures: string[] };
  failures: string[];
}

const LOGINS_AT_ONCE = 16;

/** In a cluster that has just been made, CoreDNS is still starting. */
const DNS_PATIENCE_MS = 20_000;

export function parseVitals(output: string): Vitals {
  const all = (key: string): string[] => output.match(new RegExp(`(?<=^${key} ).*`, "gm")) ?? [];
  const ends = (["ssh", "kubernetes"] as const).flatMap((kind) =>
    all(kind).length > 0 ? [[kind, new Date(Math.min(...all(kind).map(Number)) * 1000).toISOString()]] : [],
  );
  return {
    expiry: Object.fromEntries(ends),
    stopped: all("stopped"),
    holdsEndpoint: all("holdsEndpoint").length > 0,
    bridge: all("bridge")[0],
    routes: all("route"),
    dnsFails: all("dns").length > 0,
  };
}

/** What does not answer is noted among the failures. */
export class Look {
  readonly seen: Sightings = { etcd: [], vitals: new Map(), workloads: [], failures: [] };

  constructor(
    private readonly cluster: ClusterState,
    private readonly previous: Previous,
    private readonly signal?: AbortSignal,
  ) {}

  async through(access: Access): Promise<void> {
    const { spec, roster } = this.cluster;
    const masters = roster.nodes.filter(({ role }) => role === "master");
    const found = await Promise.all(
      masters.map((master) => access.connect(master).catch(this.#noting(master.name))),
    );
    const hosts = found.filter((host) => host !== undefined);
    const plane = spec.bootstrap === "none" ? undefined : await this.#atControlPlane(access, hosts);
    const variables = {
      ENDPOINT: spec.endpoint,
      DNS_DOMAIN: clusterDomainOf(spec),
      DNS_ADDRESS: plane && (await this.#dnsAddress(plane)),
    };
    const workers = roster.nodes.filter(({ role }) => role === "worker");
    await this.#atNodes(access, [...masters.filter((_, at) => found[at]), ...workers], variables);
    if (spec.backups) await this.#atBackups(hosts);
    if (plane) this.seen.workloads = (await this.#atWorkloads(plane).catch(this.#noting("API"))) ?? [];
  }

  async #atBackups(masters: Host[]): Promise<void> {
    const { spec } = this.cluster;
    const ask = async (host: Host): Promise<void> => {
      const { backups, series, failure } = await listThrough(host, spec.name);
      const { stored = [], failures = [] } = this.seen.backups ?? {};
      // Masters whose folders are not shared each have backups of their own.
      const all = [...stored, ...backups.filter((each) => each.series === series)];
      this.seen.backups = {
        stored: all.sort((a, b) => a.name.localeCompare(b.name)),
        failures: [...failures, ...(failure ? [`${host.peer.name}: ${failure}`] : [])],
      };
    };
    await Promise.all(masters.map((host) => ask(host).catch(this.#noting(host.peer.name))));
  }

  async #atWorkloads(plane: ControlPlane): Promise<Problem[]> {
    return [
      ...goneProblems(await goneObjects(await plane.host.api(), this.previous.objects)),
      ...(await workloadProblems(plane, workloadsOf(this.cluster.spec, this.previous), true)),
    ];
  }

  async #atControlPlane(access: Access, reached: Host[]): Promise<ControlPlane | undefined> {
    const sound: Host[] = [];
    for (const host of reached) {
      const refuseIfForeign = async (): Promise<void> => {
        const state = await inspect(host);
        const foreign = state.applied.joined && whyForeign(state, access.contact);
        if (foreign) throw new OperationError(`It ${foreign}.`);
        if (state.applied.joined) sound.push(host);
      };
      await refuseIfForeign().catch(this.#noting(host.peer.name));
    }
    if (this.signal?.aborted) return undefined;
    const plane = await ControlPlane.find(access, { first: sound[0]?.peer.name, seconds: 0 }).catch(
      this.#noting("API"),
    );
    // etcd may be why the API does not serve.
    const host = plane?.host ?? sound[0];
    if (host) {
      this.seen.etcd = (await etcdMembers(host).catch(this.#noting("etcd"))) ?? [];
      if (this.seen.etcd.length > 0)
        this.seen.store = await etcdStore(host, this.seen.etcd).catch(this.#noting("etcd"));
    }
    if (plane) this.seen.sight = await readSight(plane, this.cluster.spec).catch(this.#noting("API"));
    return this.seen.sight && plane;
  }

  async #dnsAddress(plane: ControlPlane): Promise<string | undefined> {
    if (!wantedBuiltins(this.cluster.spec).includes("CoreDNS")) return undefined;
    if (this.seen.sight?.missingBuiltins.includes("CoreDNS")) return undefined;
    return (await findIn<{ spec: { clusterIP: string } }>(plane, DNS_SERVICE).catch(this.#noting("API")))
      ?.spec.clusterIP;
  }

  async #atNodes(access: Access, nodes: NodeRecord[], variables: Variables): Promise<void> {
    const until = Date.now() + DNS_PATIENCE_MS;
    const ask = async (node: NodeRecord): Promise<void> => {
      if (this.signal?.aborted) return;
      const host = await access.connect(node);
      const DNS_SECONDS = Math.max(0, Math.round((until - Date.now()) / 1000));
      this.seen.vitals.set(
        node.name,
        parseVitals(await host.script("vitals", { ...variables, DNS_SECONDS }, 60)),
      );
      if (node.role === "worker") await access.disconnect(node);
    };
    const limit = pLimit(LOGINS_AT_ONCE);
    await Promise.all(nodes.map((node) => limit(ask, node).catch(this.#noting(node.name))));
  }

  #noting(subject: string): (error: unknown) => undefined {
    return (error) => {
      if (!(error instanceof DroverError)) throw error;
      this.seen.failures.push(`${subject}: ${error.message}`);
    };
  }
}
