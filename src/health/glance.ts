/** A look at the living cluster with the stack's own kubeconfig. It needs neither Vault nor SSH, and is over in seconds. */
import { KubeClient } from "../clients/kubernetes/client.js";
import { routeIn } from "../clients/kubernetes/entries.js";
import { OperationError, type Problem } from "../model/errors.js";
import type { ClusterSight, GoneObject } from "../model/sight.js";
import type { DrainSettings, Spec } from "../model/spec.js";
import type { NodeWork } from "../model/work.js";
import type { Previous } from "../state/previous.js";
import { endingProblems, kubeconfigEnd, STORED_KUBECONFIG } from "./credentials.js";
import { drainWarnings } from "./drains.js";
import { foreignServices } from "./foreign.js";
import { putOffProblems } from "./last-run.js";
import { goneObjects, goneProblems } from "./objects.js";
import { mendableProblems, notReadyProblems, readSight } from "./sight.js";
import { workloadProblems, workloadsOf } from "./workloads.js";

const PATIENCE_SECONDS = 5;

/** Each question that gets no answer in time gives `undefined`, and after it no more are asked. */
export class Glance {
  #failure?: string;

  private constructor(
    private readonly previous: Previous,
    private readonly kubeconfig: string,
  ) {}

  /** Undefined where there is no cluster to look at yet. */
  static at(previous: Previous): Glance | undefined {
    return previous.kubeconfig && previous.settled ? new Glance(previous, previous.kubeconfig) : undefined;
  }

  /** What is wrong with the look itself. A kubeconfig that has expired is the likely cause of no answer. */
  get problems(): Problem[] {
    const ending = endingProblems(STORED_KUBECONFIG, [kubeconfigEnd(this.kubeconfig)]);
    if (!this.#failure) return ending;
    const message = `the living cluster could not be read (${[this.#failure, ...ending.map((each) => each.message)].join("; ")})`;
    return [{ message, remedy: ending[0]?.remedy ?? "`drover status` looks through the masters." }];
  }

  sight(spec: Spec): Promise<ClusterSight | undefined> {
    return this.#ask(async (api) => {
      const { metadata } = await api.get<{ metadata: { uid: string } }>("/api/v1/namespaces/kube-system");
      if (metadata.uid !== (this.previous.dataId ?? metadata.uid))
        throw new OperationError("its API has the cluster's CA but not its data");
      return readSight(api, spec);
    });
  }

  goneObjects(): Promise<GoneObject[] | undefined> {
    return this.#ask((api) => goneObjects(api, this.previous.objects));
  }

  foreignServices(spec: Spec): Promise<Problem[] | undefined> {
    return this.#ask((api) => foreignServices(api, spec));
  }

  drainWarnings(
    work: NodeWork[],
    sight: ClusterSight,
    settings: DrainSettings,
  ): Promise<string[] | undefined> {
    return this.#ask((api) => drainWarnings(api, work, sight, settings));
  }

  /** All that the API shows to be wrong with the cluster as it was last applied. */
  async verdict(isSettled: boolean): Promise<Problem[]> {
    const { spec, roster } = this.previous;
    const sight = spec && (await this.sight(spec));
    if (!sight || !roster) return this.problems;
    const workloads = await this.#ask((api) =>
      workloadProblems(api, workloadsOf(spec, this.previous), isSettled),
    );
    return [
      ...notReadyProblems(sight, roster.nodes),
      ...mendableProblems(sight, roster.nodes),
      ...putOffProblems(this.previous),
      ...goneProblems((await this.goneObjects()) ?? []),
      ...(workloads ?? []),
      ...this.problems,
    ];
  }

  async #ask<T>(question: (api: KubeClient) => Promise<T>): Promise<T | undefined> {
    if (this.#failure) return undefined;
    try {
      const route = await routeIn(this.kubeconfig);
      return await question(new KubeClient(route, { signal: AbortSignal.timeout(PATIENCE_SECONDS * 1000) }));
    } catch (error) {
      if (!(error instanceof OperationError)) throw error;
      this.#failure ??= error.message;
      return undefined;
    }
  }
}
