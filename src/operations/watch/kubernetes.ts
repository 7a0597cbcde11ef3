import { hostname } from "node:os";
import type { V1Node, V1Pod, V1PodDisruptionBudget } from "@kubernetes/client-node";
import { KubeClient } from "../../clients/kubernetes/client.js";
import { routeIn } from "../../clients/kubernetes/entries.js";
import { listOf } from "../../clients/kubernetes/reader.js";
import type { Volume } from "../../plan/local-volumes.js";
import { describeDecision } from "./decide.js";
import type { Decision } from "./situation.js";
import { type Snapshot, snapshotOf } from "./snapshot.js";

const IN_PAGES = "limit=500";
const UNFINISHED = `fieldSelector=${encodeURIComponent("status.phase!=Succeeded,status.phase!=Failed")}`;

function eventReason(decision: Decision): string {
  if (decision.action === "scale") return decision.to > decision.from ? "ScaleUp" : "ScaleDown";
  return { repair: "Repair", renew: "Renew", resume: "Resume" }[decision.action];
}

/** The cluster's API, by the stack's kubeconfig: unlike a login to a master, that costs nothing in Vault. */
export class ClusterApi {
  constructor(
    private readonly kubeconfig: string,
    private readonly signal?: AbortSignal,
  ) {}

  async snapshot(withPods: boolean): Promise<Snapshot> {
    const api = await this.client();
    const [nodes, pods, budgets, volumes] = await Promise.all([
      listOf<V1Node>(api, `/api/v1/nodes?${IN_PAGES}`),
      withPods ? listOf<V1Pod>(api, `/api/v1/pods?${IN_PAGES}&${UNFINISHED}`) : [],
      withPods ? listOf<V1PodDisruptionBudget>(api, `/apis/policy/v1/poddisruptionbudgets?${IN_PAGES}`) : [],
      listOf<Volume>(api, `/api/v1/persistentvolumes?${IN_PAGES}`),
    ]);
    return snapshotOf(nodes, pods, budgets, volumes);
  }

  /** An Event on the one node that a decision is about, or else on the namespace kube-system. */
  async announce(decision: Decision, failure?: string): Promise<void> {
    const [node] =
      decision.action === "repair" ? [decision.node] : decision.action === "scale" ? decision.drop : [];
    const now = new Date();
    const body = {
      apiVersion: "v1",
      kind: "Event",
      metadata: { generateName: "drover-watch-" },
      involvedObject: { apiVersion: "v1", kind: node ? "Node" : "Namespace", name: node ?? "kube-system" },
      type: failure ? "Warning" : "Normal",
      reason: `${eventReason(decision)}${failure ? "Failed" : ""}`,
      message: [describeDecision(decision), failure].filter(Boolean).join("\n").slice(0, 1000),
      source: { component: "drover-watch" },
      reportingInstance: hostname(),
      firstTimestamp: now,
      lastTimestamp: now,
      count: 1,
    };
    await (await this.client()).send("POST", "/api/v1/namespaces/default/events", body);
  }

  private async client(): Promise<KubeClient> {
    return new KubeClient(await routeIn(this.kubeconfig), { signal: this.signal });
  }
}
