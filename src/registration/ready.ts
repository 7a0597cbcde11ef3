import { OperationError } from "../model/errors.js";
import { plainVersion } from "../model/sight.js";
import type { Peer } from "../model/steps.js";
import type { Access } from "./access.js";
import type { ControlPlane, LiveNode } from "./control-plane.js";
import { type Host, redact } from "./host.js";
import { report } from "./progress.js";
import { waitFor } from "./wait.js";

/** A node, and what its Node must show before an old Ready can be told from a new one. */
export interface Awaited extends Peer {
  kubernetesVersion: string;
  bootId?: string;
}

const STALL_MS = 45_000;

export function whyNotReady(
  node: LiveNode | undefined,
  awaited: Awaited,
  needsNetwork: boolean,
): string | undefined {
  const { nodeInfo, conditions = [] } = node?.status ?? {};
  if (!nodeInfo?.kubeletVersion) return "its kubelet has not registered";
  if (awaited.bootId && nodeInfo.bootID !== awaited.bootId)
    return "its kubelet has not reported since the boot";
  if (plainVersion(nodeInfo.kubeletVersion) !== awaited.kubernetesVersion) {
    return `its kubelet is ${nodeInfo.kubeletVersion}`;
  }
  if (!needsNetwork) return undefined;
  const ready = conditions.find(({ type }) => type === "Ready");
  if (ready?.status !== "True") return ready?.message ?? "it reports no readiness";
  return conditions.find(({ type, status }) => type === "NetworkUnavailable" && status === "True")?.message;
}

async function lastErrors(host: Host | undefined): Promise<string[]> {
  const log = await host?.script("trouble").catch(() => "");
  return log ? redact(log).split("\n") : [];
}

async function warningEvents(plane: ControlPlane, name: string): Promise<string[]> {
  type Event = { source?: { host?: string }; involvedObject: { name: string }; message: string };
  const { items } = await plane.get<{ items: Event[] }>("/api/v1/events?fieldSelector=type%3DWarning");
  return items
    .filter((event) => event.source?.host === name || event.involvedObject.name === name)
    .slice(-3)
    .map((event) => `${event.involvedObject.name}: ${event.message.slice(0, 200)}`);
}

/** Shows the node's latest errors now and then while `work` takes long. */
export async function watching<T>(host: Host, work: () => Promise<T>): Promise<T> {
  const timer = setInterval(async () => {
    for (const line of (await lastErrors(host)).slice(-1)) report(host.peer.name, "warning", line);
  }, 4 * STALL_MS);
  try {
    return await work();
  } finally {
    clearInterval(timer);
  }
}

/** With `needsNetwork` false it waits only for the kubelets, as no Node is Ready without a pod network. */
export async function awaitReady(
  access: Access,
  plane: ControlPlane,
  nodes: Awaited[],
  { seconds, needsNetwork }: { seconds: number; needsNetwork: boolean },
): Promise<void> {
  const selector = nodes.length === 1 ? `?fieldSelector=metadata.name%3D${nodes[0]?.name}` : "";
  const trouble = async (node: Awaited): Promise<string[]> => [
    ...(await warningEvents(plane, node.name).catch(() => [])),
    ...(await lastErrors(await access.connectIfUp(node))),
  ];
  const told = new Map<string, string>();
  let laggard: Awaited | undefined;
  let warnAt = Date.now() + STALL_MS;
  try {
    await waitFor("the nodes to be Ready", seconds, async () => {
      const { items } = await plane.get<{ items: LiveNode[] }>(`/api/v1/nodes${selector}`);
      const live = new Map(items.map((node) => [node.metadata.name, node]));
      const late = nodes.flatMap((node) => {
        const reason = whyNotReady(live.get(node.name), node, needsNetwork);
        return reason ? [{ node, reason }] : [];
      });
      for (const { node, reason } of late) {
        if (told.get(node.name) !== reason)
          report(node.name, "waiting", `to be Ready: ${reason.slice(0, 120)}`);
        told.set(node.name, reason);
      }
      laggard = late[0]?.node;
      if (!laggard) return;
      if (Date.now() > warnAt) {
        warnAt = Date.now() + 2 * STALL_MS;
        for (const line of (await trouble(laggard)).slice(0, 4)) report(laggard.name, "warning", line);
      }
      throw new OperationError(late.map(({ node, reason }) => `\n  ${node.name}: ${reason}`).join(""));
    });
  } catch (error) {
    if (!(error instanceof OperationError) || !laggard) throw error;
    throw new OperationError(
      [error.message, `From ${laggard.name}:`, ...(await trouble(laggard))].join("\n  "),
    );
  }
}
