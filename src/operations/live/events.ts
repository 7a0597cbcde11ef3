import { ControlPlane } from "../../registration/control-plane.js";
import type { RunOptions } from "../events.js";
import type { StackTarget } from "../source.js";
import { findNode, requireKubernetes, withAccess, withCluster } from "./cluster-access.js";

export interface ClusterEvent {
  time: string;
  type: string;
  /** `kind/name`, after the namespace if there is one. */
  object: string;
  reason: string;
  message: string;
  /** The node that it is about, or that reported it. */
  node?: string;
}

export interface ApiEvent {
  metadata: { creationTimestamp: string };
  involvedObject: { kind?: string; name?: string; namespace?: string };
  type?: string;
  reason?: string;
  message?: string;
  source?: { host?: string };
  lastTimestamp?: string | null;
  series?: { lastObservedTime?: string };
}

export function eventOf({
  metadata,
  involvedObject,
  type,
  reason,
  message,
  source,
  lastTimestamp,
  series,
}: ApiEvent): ClusterEvent {
  const { kind, name, namespace } = involvedObject;
  const node = kind === "Node" ? name : source?.host;
  return {
    time: series?.lastObservedTime ?? lastTimestamp ?? metadata.creationTimestamp,
    type: type ?? "Normal",
    object: [namespace, kind?.toLowerCase(), name].filter(Boolean).join("/"),
    reason: reason ?? "",
    message: message?.trim() ?? "",
    ...(node && { node }),
  };
}

/** The Kubernetes events of all namespaces, oldest first. */
export function events(
  target: StackTarget,
  options: RunOptions & { node?: string; warningsOnly?: boolean } = {},
): Promise<ClusterEvent[]> {
  return withCluster(target, options, async (cluster) => {
    requireKubernetes(cluster);
    const wanted = options.node === undefined ? undefined : findNode(cluster.roster, options.node).name;
    const path = `/api/v1/events${options.warningsOnly ? "?fieldSelector=type%3DWarning" : ""}`;
    const { items } = await withAccess(cluster, async (access) =>
      (await ControlPlane.find(access, { seconds: 10 })).get<{ items: ApiEvent[] }>(path),
    );
    return items
      .map(eventOf)
      .filter(({ node }) => !wanted || node === wanted)
      .sort((a, b) => Date.parse(a.time) - Date.parse(b.time));
  });
}
