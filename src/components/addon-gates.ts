import { setTimeout as sleep } from "node:timers/promises";
import type * as k8s from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import { freeRelease, markInstall, readRelease } from "../clients/kubernetes/helm.js";
import { type ObjectApi, UnreadableError } from "../clients/kubernetes/object-api.js";
import { chartDigestOf, type LoadedAddon, mayLookIntoCluster } from "../config/addon-files.js";
import { projectDirectory } from "../config/project-root.js";
import { DroverError, OperationError } from "../model/errors.js";
import { identityOf, type KubeObject } from "../model/objects.js";
import { waitFor } from "../registration/wait.js";
import { hasObjects } from "../state/addons.js";
import { CHART_WARNING, DEFAULT_NAME } from "../state/names.js";
import {
  guardUpgrade,
  isDue,
  isOtherChart,
  maskerOf,
  refuseQuotedValues,
  upgradeCrds,
  type WantedRelease,
} from "./chart-checks.js";
import { ChartRenderer } from "./chart-render.js";
import type { Context } from "./context.js";
import { lossesBy, refuseLosses, unreadable } from "./data-guard.js";
import { sharedAndEdited, spareForeignKeys } from "./foreign-keys.js";
import { tellOfChart } from "./object-changes.js";
import { appliesNothing, isReplay } from "./operation.js";
import { after, succeeded, type Wait } from "./order.js";
import { outside } from "./outside.js";
import type { Removal } from "./removals.js";
import { awaitWebhook, rollPastDeadNodes, whatIsAwaited } from "./rollouts.js";
import { refusal, runError } from "./verdict.js";

/** The checks that stand just before the engine changes or deletes something of an add-on. */
export class AddonGates {
  /** The objects of the charts that this run applies, by add-on. */
  private readonly rendered = new Map<string, KubeObject[]>();

  constructor(
    private readonly context: Context,
    private readonly provider: k8s.Provider,
  ) {}

  /** A `dependsOn` that holds an add-on back until its checks have passed. */
  async before(addon: LoadedAddon, wait: Wait, release?: WantedRelease): Wait {
    const edges = await wait;
    if (isReplay()) return edges;
    const { removals, previous } = this.context;
    const own = removals.filter(({ by }) => by === addon.name);
    const due = release && isDue(release, previous.addons.releases.get(addon.name)) ? release : undefined;
    const shared = pulumi.runtime.isDryRun() ? [] : sharedAndEdited(previous.addons, addon.objects);
    if (own.length + shared.length === 0 && !due && !addon.chartDigest) return edges;
    // What is before it may have made its CRDs, and the engine applies it no sooner.
    await succeeded(edges as pulumi.CustomResource[]);
    await this.checking(async () => {
      await this.checkRemovals(own);
      for (const object of shared) await spareForeignKeys(await this.api(), object);
      if (due) await this.checkChart(addon, due);
      refuseEditedChart(addon);
      if (due) await this.free(due);
    });
    return edges;
  }

  /** A `dependsOn` that holds a new custom object back until its webhook answers. */
  async beforeJudged({ wait }: LoadedAddon, object: KubeObject, guards: pulumi.CustomResource[]): Wait {
    const { previous, spec } = this.context;
    const isNew = !previous.addons.objects.has(identityOf(object));
    if (appliesNothing() || !wait || !isNew || !(await succeeded(guards))) return guards;
    await this.checking(async () => awaitWebhook(await this.api(), object, spec.timeouts.readySeconds));
    return guards;
  }

  async afterInstall(wanted: WantedRelease, release: pulumi.CustomResource): Promise<void> {
    if (!appliesNothing() && (await succeeded([release]))) await markInstall(await this.api(), wanted, null);
  }

  /** Says what a chart waits for, now and then and just before Helm gives up. */
  async tellOfWait({ name, values }: LoadedAddon, turn: Wait, release: pulumi.CustomResource): Promise<void> {
    await turn;
    const objects = this.rendered.get(name);
    if (!objects || pulumi.runtime.isDryRun()) return;
    const ended = Promise.allSettled([succeeded([release])]);
    const last = Math.max(this.context.spec.timeouts.readySeconds - 2, 1);
    const start = Date.now();
    const told = new Set<string>();
    for (const second of [60, 180].filter((each) => each < last).concat(last)) {
      const pause = sleep(Math.max(start + second * 1000 - Date.now(), 0), false, { ref: false });
      if (await Promise.race([ended, pause])) return;
      const lines = (await whatIsAwaited(await this.api(), objects)).filter((line) => !told.has(line));
      for (const line of lines) told.add(line);
      // A message that named the release would be held back until Helm has ended.
      if (lines.length > 0)
        await pulumi.log.warn(`${CHART_WARNING}${name} waits for\n  ${maskerOf(values)(lines.join("\n  "))}`);
    }
  }

  /** Takes a pod network's update to the living nodes while one is down, also where an earlier run began that. */
  async rollOut(addon: LoadedAddon, resources: pulumi.CustomResource[]): Promise<void> {
    if (appliesNothing() || !(await succeeded(resources))) return;
    const { name, namespace = "default", chart } = addon;
    const seconds = this.context.spec.timeouts.readySeconds;
    const objects = async (): Promise<KubeObject[]> =>
      chart ? (await readRelease(await this.api(), { name, namespace })).objects : addon.objects;
    await this.checking(async () =>
      rollPastDeadNodes(await this.api(), await waitFor("the API", seconds, objects), seconds),
    );
  }

  /** The engine deletes what has left the program only if the program ends well. */
  async atEnd(everything: pulumi.CustomResource[]): Promise<void> {
    const removals = this.context.removals.filter(({ by }) => by === undefined);
    if (removals.length === 0) return;
    await succeeded(everything);
    await this.checking(() => this.checkRemovals(removals));
  }

  /** In a preview the survey has just looked. */
  private async checkRemovals(removals: Removal[]): Promise<void> {
    if (removals.length === 0 || pulumi.runtime.isDryRun()) return;
    try {
      refuseLosses(await lossesBy(await this.api(), removals));
    } catch (error) {
      if (!(error instanceof UnreadableError)) throw error;
      const remedy =
        "Nothing of that was deleted. Run this again when the API answers, or take the edit back.";
      throw new OperationError(`${unreadable(removals, error)}\n  ${remedy}`);
    }
  }

  private async checkChart({ chart = "" }: LoadedAddon, wanted: WantedRelease): Promise<void> {
    const { releases, kubeconfig } = this.context.previous.addons;
    if (pulumi.runtime.isDryRun() && !kubeconfig) return;
    const applied = releases.get(wanted.name);
    // A release that moves is uninstalled first, and until then a dry run would clash with its objects.
    if (applied && applied.namespace !== wanted.namespace) return;
    const renderer = new ChartRenderer(wanted, this.provider);
    const rendered = await renderer.objects(mayLookIntoCluster(chart, projectDirectory()));
    const placed = rendered?.map((each) => ({
      ...each,
      metadata: { namespace: wanted.namespace, ...each.metadata },
    }));
    if (placed) this.rendered.set(wanted.name, placed);
    try {
      if (rendered) await refuseQuotedValues(await this.api(), wanted, rendered);
      if (applied && hasObjects(applied)) await guardUpgrade(await this.api(), applied, rendered);
      if (applied && hasObjects(applied) && rendered && pulumi.runtime.isDryRun())
        await tellOfChart(await this.api(), { applied, wanted, rendered }, this.context.nameOf);
      if (applied && rendered && isOtherChart(wanted, applied))
        await upgradeCrds(await this.api(), wanted.name, await renderer.crds(rendered));
    } catch (error) {
      if (!(error instanceof UnreadableError)) throw error;
      if (pulumi.runtime.isDryRun()) return;
      const remedy = "Helm has not been run. Run this again when the API answers.";
      throw new OperationError(
        `The API can't say what the chart ${wanted.name} would do (${error.message}).\n  ${remedy}`,
      );
    }
  }

  /** It guards nothing, so if the API does not answer, it is left to Helm to say so. */
  private async free(wanted: WantedRelease): Promise<void> {
    if (pulumi.runtime.isDryRun()) return;
    const isRecorded = this.context.previous.addons.releases.get(wanted.name)?.namespace === wanted.namespace;
    try {
      await freeRelease(await this.api(), wanted, isRecorded);
    } catch (error) {
      if (!(error instanceof UnreadableError)) throw error;
    }
  }

  /** A preview may not know the kubeconfig that the run will have. */
  private async api(): Promise<ObjectApi> {
    if (pulumi.runtime.isDryRun()) return outside.openApi(this.context.previous.addons.kubeconfig ?? "");
    await after([this.provider]);
    // The SDK gives a resource an output for each of its inputs, though a provider's type does not say so.
    const { kubeconfig } = this.provider as unknown as { kubeconfig: pulumi.Output<string> };
    return outside.openApi(await new Promise<string>((resolve) => kubeconfig.apply(resolve)));
  }

  /** The CLI takes a refusal to mean that nothing was touched, which by now holds only for a preview. */
  private async checking(check: () => Promise<void>): Promise<void> {
    try {
      await check();
    } catch (error) {
      if (!(error instanceof DroverError)) throw error;
      throw pulumi.runtime.isDryRun() ? refusal(DEFAULT_NAME, error) : runError(error.message, error);
    }
  }
}

/** The provider reads a local chart only now, which may be an hour after the program did. */
function refuseEditedChart({ chart, chartDigest }: LoadedAddon): void {
  if (!chart || !chartDigest || chartDigestOf(chart, projectDirectory()) === chartDigest) return;
  throw new OperationError(
    `${chart} has been edited since this run began.\n  It was not applied. Review it again.`,
  );
}
