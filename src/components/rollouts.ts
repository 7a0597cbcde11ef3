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

/**
 * A DaemonSet's rollout stops for good at a dead node, whose pod never ends. This takes it through the nodes that
 * answer, one at a time, and waits for each new pod.
 */
export async function rollPastDeadNodes(
  api: ObjectApi,
  objects: KubeObject[],
  seconds: number,
): Promise<void> {
  const nodes = (await api.list({ apiVersion: "v1", kind: "Node" }, { whole: true })) as LiveWorkload[];
  const living = nodes
    .filter(({ status }) =>
      status?.conditions?.some((each) => each.type === "Ready" && each.status !== "Unknown"),
    )
    .map(({ metadata }) => metadata.name);
  for (const object of objects.filter(({ kind }) => kind === "DaemonSet")) {
    const set = (await api.get(object)) as LiveWorkload | undefined;
    if (!set || set.spec?.updateStrategy?.type === "OnDelete") continue;
    const generation = set.metadata.annotations?.["deprecated.daemonset.template.generation"];
    const isCurrent = (pod: LivePod): boolean =>
      pod.metadata.labels?.["pod-template-generation"] === generation;
    const podsOn = async (node: string): Promise<LivePod[]> =>
      (await podsOf(api, set)).filter(({ spec }) => spec?.nodeName === node);
    const hosts = new Set((await podsOf(api, set)).map(({ spec }) => spec?.nodeName));
    for (const node of living.filter((name) => hosts.has(name))) {
      for (const pod of await podsOn(node)) if (!isCurrent(pod)) await api.delete(pod);
      await waitFor(`the new pod of ${set.metadata.name} on ${node}`, seconds, async () => {
        const pod = (await podsOn(node)).find(isCurrent);
        const reason = pod ? whyNotReady(pod) : "there is none";
        if (reason)
          throw new OperationError(`${reason}.\n  Mend the add-on or take the edit back, and run up again.`);
      });
    }
  }
}

/** A workload is ready a moment before its Service leads to it. If a webhook stays silent, the provider says so. */
export async function awaitWebhooks(api: ObjectApi, objects: KubeObject[], seconds: number): Promise<void> {
  const deadline = Date.now() + seconds * 1000;
  for (const object of objects)
    while (Date.now() < deadline && (await api.lacksWebhook(object))) await sleep(1000);
}
