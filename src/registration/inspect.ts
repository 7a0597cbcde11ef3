import { identityOf } from "../model/identity.js";
import type { Contact } from "../model/steps.js";
import type { Host } from "./host.js";

/** What drover marks on a node once it has been applied there. */
export type Mark =
  | "joined"
  | "data"
  | "version"
  /** The version that the node ran when an unfinished upgrade began. */
  | "version-before"
  | "runtime"
  | "kubelet"
  | "control-plane"
  | "etcd"
  | "renew"
  | "disk"
  | "time"
  | "mirrors"
  | "endpoint"
  | "logins"
  | "kubelet-renew"
  | "patch"
  | "reboot";

/** A service whose last good settings are kept while new ones are tried. Each is also the name of its script. */
export type Trial = "runtime" | "kubelet" | "control-plane";

export interface HostState {
  applied: Partial<Record<Mark, string>>;
  bootId: string;
  machineId: string;
  memoryKiB: number;
  /** The interface that bears the node's address. */
  networkInterface: string;
  apiReady: boolean;
  controlPlaneExpired: boolean;
  kubeletExpired: boolean;
  caPem?: string;
  identity?: string;
  /** Which data its API server has, if that is ready. The mark `data` says which it joined. */
  dataId?: string;
  etcdFolder?: string;
  /** The newest version among a master's manifests. */
  controlPlaneVersion?: string;
  /** The API server's names, in the order in which a master was last given them. */
  certSANs?: string[];
  /** Services that a run left with new settings and no verdict on them. */
  onTrial: Trial[];
  /** containerd's configuration names the folder of the registry mirrors. */
  readsMirrors: boolean;
}

/** Reads a script's lines of "key value". */
export function factsOf(output: string): Map<string, string> {
  return new Map(output.split("\n").map((line) => line.split(/ (.*)/, 2) as [string, string]));
}

export async function inspect(host: Host): Promise<HostState> {
  const facts = factsOf(await host.script("inspect", { ADDRESS: host.peer.address }));
  const marks = [...facts].filter(([key]) => key.startsWith("applied."));
  const caPem = facts.has("ca") ? atob(facts.get("ca") ?? "") : undefined;
  return {
    applied: Object.fromEntries(marks.map(([key, value]) => [key.slice("applied.".length), value])),
    bootId: facts.get("bootId") ?? "",
    machineId: facts.get("machineId") ?? "",
    memoryKiB: Number(facts.get("memoryKiB")),
    networkInterface: facts.get("interface") ?? "",
    apiReady: facts.has("apiReady"),
    controlPlaneExpired: facts.has("controlPlaneExpired"),
    kubeletExpired: facts.has("kubeletExpired"),
    caPem,
    identity: caPem && identityOf(caPem),
    dataId: facts.get("dataId") || undefined,
    etcdFolder: facts.get("etcdFolder")?.replace(/\/+$/, ""),
    controlPlaneVersion: facts.get("controlPlaneVersion") || undefined,
    certSANs: facts.get("certSANs")?.match(/(?<=")[^",]+(?=")/g) ?? undefined,
    onTrial: (facts.get("onTrial")?.split(" ").filter(Boolean) ?? []) as Trial[],
    readsMirrors: facts.has("readsMirrors"),
  };
}

/** A cluster is its CA and its data. Says what a joined node has of another, as far as that can be seen. */
export function whyForeign(
  state: HostState,
  wanted: Pick<Contact, "identity" | "dataId">,
): string | undefined {
  if (wanted.identity && state.identity !== wanted.identity)
    return `belongs to another cluster (${state.identity})`;
  const { dataId, applied, etcdFolder } = state;
  if (!dataId || [wanted.dataId, applied.data].every((each) => !each || each === dataId)) return undefined;
  return `has the cluster's CA but not its data: its etcd was started on an empty or another ${etcdFolder}`;
}

export async function mark(host: Host, marks: HostState["applied"]): Promise<void> {
  const lines = Object.entries(marks).flatMap(([key, value]) => (value ? [`${key} ${value}`] : []));
  if (lines.length > 0) await host.script("mark", { MARKS: lines.join("\n") });
}

export async function unmark(host: Host, ...marks: Mark[]): Promise<void> {
  await host.script("mark", { MARKS: marks.join("\n") });
}
