import { hostname } from "node:os";
import {
  type ConfigurationOptions,
  CoreV1Api,
  KubeConfig,
  Observable,
  PolicyV1Api,
} from "@kubernetes/client-node";
import { messageOf, OperationError } from "../../model/errors.js";
import type { Volume } from "../../plan/local-volumes.js";
import { describeDecision } from "./decide.js";
import type { Decision } from "./situation.js";
import { type Snapshot, snapshotOf } from "./snapshot.js";

const TIMEOUT_MS = 30_000;
const PAGE = 500;

function eventReason(decision: Decision): string {
  if (decision.action === "scale") return decision.to > decision.from ? "ScaleUp" : "ScaleDown";
  return { repair: "Repair", renew: "Renew", resume: "Resume" }[decision.action];
}

/** The cluster's API, by the stack's kubeconfig: unlike a login to a master, that costs nothing in Vault. */
export class ClusterApi {
  private readonly config = new KubeConfig();

  constructor(
    kubeconfig: string,
    private readonly signal?: AbortSignal,
  ) {
    this.config.loadFromString(kubeconfig);
  }

  async snapshot(withPods: boolean): Promise<Snapshot> {
    const [core, policy] = [this.config.makeApiClient(CoreV1Api), this.config.makeApiClient(PolicyV1Api)];
    const fieldSelector = "status.phase!=Succeeded,status.phase!=Failed";
    const [nodes, pods, budgets, volumes] = await Promise.all([
      this.list((page, options) => core.listNode(page, options)),
      withPods
        ? this.list((page, options) => core.listPodForAllNamespaces({ ...page, fieldSelector }, options))
        : [],
      withPods
        ? this.list((page, options) => policy.listPodDisruptionBudgetForAllNamespaces(page, options))
        : [],
      this.list((page, options) => core.listPersistentVolume(page, options)),
    ]);
    return snapshotOf(nodes, pods, budgets, volumes as Volume[]);
  }

  /** An Event on the one node that a decision is about, or else on the namespace kube-system. */
  async announce(decision: Decision, failure?: string): Promise<void> {
    const [node] =
      decision.action === "repair" ? [decision.node] : decision.action === "scale" ? decision.drop : [];
    const now = new Date();
    const body = {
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
    await this.call((options) =>
      this.config.makeApiClient(CoreV1Api).createNamespacedEvent({ namespace: "default", body }, options),
    );
  }

  private async list<T>(
    read: (
      page: { limit: number; _continue?: string },
      options: ConfigurationOptions,
    ) => Promise<{ items: T[]; metadata?: { _continue?: string } }>,
  ): Promise<T[]> {
    const all: T[] = [];
    let _continue: string | undefined;
    do {
      const { items, metadata } = await this.call((options) => read({ limit: PAGE, _continue }, options));
      all.push(...items);
      _continue = metadata?._continue;
    } while (_continue);
    return all;
  }

  private async call<T>(send: (options: ConfigurationOptions) => Promise<T>): Promise<T> {
    const signal = AbortSignal.any([AbortSignal.timeout(TIMEOUT_MS), ...(this.signal ? [this.signal] : [])]);
    const pass = <Value>(value: Value): Observable<Value> => new Observable(Promise.resolve(value));
    const limit: NonNullable<ConfigurationOptions["middleware"]>[number] = {
      pre(request) {
        request.setSignal(signal);
        return pass(request);
      },
      post: pass,
    };
    try {
      return await send({ middleware: [limit], middlewareMergeStrategy: "append" });
    } catch (error) {
      const cause = signal.aborted ? "no answer in time" : messageOf(error).split("\nHeaders:")[0];
      throw new OperationError(
        `can't use the API server at ${this.config.getCurrentCluster()?.server}: ${cause}`,
      );
    }
  }
}
