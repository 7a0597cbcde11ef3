import { identityOf } from "../model/identity.js";
import type { Host } from "./host.js";

/** What drover marks on a node once it has been applied there. */
export type Mark =
  "joined" | "version" | "runtime" | "kubelet" | "control-plane" | "etcd" | "renew" | "epoch" | "disk";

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
}

export async function inspect(host: Host): Promise<HostState> {
  const output = await host.script("inspect", { ADDRESS: host.peer.address });
  const facts = new Map(output.split("\n").map((line) => line.split(/ (.*)/, 2) as [string, string]));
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
  };
}

export async function mark(host: Host, marks: HostState["applied"]): Promise<void> {
  const lines = Object.entries(marks).flatMap(([key, value]) => (value ? [`${key} ${value}`] : []));
  if (lines.length > 0) await host.script("mark", { MARKS: lines.join("\n") });
}
