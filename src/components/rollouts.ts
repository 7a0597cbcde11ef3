/** What drover does beside the provider's own wait for an add-on's workloads. */
import { setTimeout as sleep } from "node:timers/promises";
import type { ObjectApi } from "../clients/kubernetes/object-api.js";
import { whyNotReady } from "../health/workloads.js";
import { OperationError } from "../model/errors.js";
import type { KubeObject, LiveObject } from "../model/objects.js";
import type { Pod } from "../registration/pods.js";
import { waitFor } from "../registration/wait.js";
import { isWorkload } from "../render/objects.js";

interface LiveWorkload extends LiveObject {
  spec?: { selector?: { matchLabels?: Record<string, string> }; updateStrategy?: { type: string } };
  status?: { conditions?: { type: string; status: string; message?: string }[] };
}

type LivePod = LiveObject & Pod & { spec?: { nodeName?: string } };

async function podsOf(api: ObjectApi, live: LiveWorkload): Promise<LivePod[]> {
  if (live.kind === "Pod") return [live as LivePod];
  const labels = Object.entries(live.spec?.selector?.matchLabels ?? {}).map((pair) => pair.join("="));
  const search = { namespace: live.metadata.namespace, labels: labels.join(), whole: true };
  return labels.length > 0 ? ((await api.list({ apiVersion: "v1", kind: "Pod" }, search)) as LivePod[]) : [];
}

/** Why these objects' workloads are not ready. Helm says only that its time ran out. */
export async function whatIsAwaited(api: ObjectApi, objects: KubeObject[]): Promise<string[]> {
  const lines: string[] = [];
  for (const object of objects.filter(isWorkload)) {
    const live = (await api.get(object)) as LiveWorkload | undefined;
    const failure = live?.status?.conditions?.find(
      ({ type, status }) => type === "ReplicaFailure" && status === "True",
    );
    if (failure) lines.push(`${object.kind} ${object.metadata.name} can't make its pods: ${failure.message}`);
    for (const pod of live ? await podsOf(api, live) : []) {
      const reason = whyNotReady(pod);
      if (reason) lines.push(`pod ${pod.metadata.namespace}/${pod.metadata.name}: ${reason}`);
    }
  }
  return lines.slice(0, 10);
}

/** The nodes whose Ready condition is one of these. */
async function nodesThatAre(api: ObjectApi, ...statuses: string[]): Promise<string[]> {
  const nodes = (await api.list({ apiVersion: "v1", kind: "Node" }, { whole: true })) as LiveWorkload[];
  return nodes
    .filter(({ status }) =>
      status?.conditions?.some((each) => each.type === "Ready" && statuses.includes(each.status)),
    )
    .map(({ metadata }) => metadata.name);
}

/** The next outdated pod on a Ready node. Throws while a new pod, or the one that is due on the node `last`, is not ready. */
async function nextOutdated(
  api: ObjectApi,
  object: KubeObject,
  last: string | undefined,
): Promise<LivePod | undefined> {
  const set = (await api.get(object)) as LiveWorkload | undefined;
  if (!set || set.spec?.updateStrategy?.type === "OnDelete") return undefined;
  const generation = set.metadata.annotations?.["deprecated.daemonset.template.generation"];
  const isCurrent = (pod: LivePod): boolean =>
    pod.metadata.labels?.["pod-template-generation"] === generation;
  const [ready, pods] = [await nodesThatAre(api, "True"), await podsOf(api, set)];
  const outdated = pods.find((pod) => !isCurrent(pod) && ready.includes(pod.spec?.nodeName ?? ""));
  const updated = pods.filter(isCurrent).map(({ spec }) => spec?.nodeName ?? "");
  const watched = outdated ? ready.filter((node) => updated.includes(node)) : [];
  // The new pod may be why that node is no longer Ready.
  if (last && (await nodesThatAre(api, "True", "False")).includes(last)) watched.push(last);
  for (const node of watched) {
    const pod = pods.find((each) => isCurrent(each) && each.spec?.nodeName === node);
    const reason = pod ? whyNotReady(pod) : "there is none";
    if (reason)
      throw new OperationError(
        `on ${node}, ${reason}.\n  Mend the add-on or take the edit back, and run up again.`,
      );
  }
  return outdated;
}

/**
 * A DaemonSet's rollout stops for good at a dead node, whose pod never ends. This takes it through the Ready nodes, one
 * at a time. A pod that is not ready is replaced by Kubernetes itself.
 */
export async function rollPastDeadNodes(
  api: ObjectApi,
  objects: KubeObject[],
  seconds: number,
): Promise<void> {
  for (const object of objects.filter(({ kind }) => kind === "DaemonSet")) {
    const next = (last?: string): Promise<LivePod | undefined> =>
      waitFor(`the new pod of ${object.metadata.name}`, seconds, () => nextOutdated(api, object, last));
    for (let pod = await next(); pod; pod = await next(pod.spec?.nodeName)) await api.delete(pod);
  }
}

/** A workload is ready a moment before its Service leads to it. If the webhook stays silent, the provider says so. */
export async function awaitWebhook(api: ObjectApi, object: KubeObject, seconds: number): Promise<void> {
  const deadline = Date.now() + seconds * 1000;
  while (Date.now() < deadline && (await api.lacksWebhook(object))) await sleep(1000);
}
