import { existsSync } from "node:fs";
import type * as k8s from "@pulumi/kubernetes";
import { Provider } from "@pulumi/kubernetes/provider.js";
import * as pulumi from "@pulumi/pulumi";
import { locateError, resolveSpec } from "../config/index.js";
import type { ClusterConfig, EnvironmentConfig } from "../model/config-types.js";
import { InputError } from "../model/errors.js";
import type { StackOutputs } from "../model/outputs.js";
import type { Plan } from "../model/plan.js";
import type { Spec } from "../model/spec.js";
import { withUndoneRequest } from "../plan/requests.js";
import { principalOf } from "../registration/contact.js";
import { CLUSTER_TYPE, childName } from "../state/names.js";
import { type Previous, readPrevious } from "../state/previous.js";
import type { StoredResource } from "../state/resources.js";
import { surveyAddons } from "./addon-survey.js";
import { announce } from "./announce.js";
import {
  type Arguments,
  awaitArguments,
  type InputsOf,
  incompleteWarning,
  type PlainArguments,
  withUnknownNamed,
} from "./arguments.js";
import { assemble, type ClusterResources } from "./assemble.js";
import { isChosen, recountOfCaller } from "./caller.js";
import { stackOptions } from "./config.js";
import { createContext } from "./context.js";
import { sweepCopiesOf } from "./kubeconfig-copies.js";
import { manifestChanges } from "./object-changes.js";
import { isReplay } from "./operation.js";
import { componentOptions, formerUrns, isProtected, refuseMove } from "./options.js";
import { outputsOf, type Pending } from "./outputs.js";
import { outside } from "./outside.js";
import { refuseExcess } from "./reviewed.js";
import { steadyKubeconfig } from "./steady-kubeconfig.js";
import { outputsToStore } from "./stored-outputs.js";
import { survey } from "./survey.js";
import { type ClusterTransforms, refuseUnknownTransforms } from "./transforms.js";
import { refusal, runError, tellCaller } from "./verdict.js";
import { refuseLossOfLocalVolumes } from "./volumes.js";
import { Site } from "./vsphere/index.js";
import { specUnder, watchRequestOfCaller } from "./watch-request.js";

const UNKNOWN = pulumi.output(pulumi.unknown) as pulumi.Output<never>;

interface Extras {
  transform?: ClusterTransforms;
  /** Path of an opened backup. Every master is replaced, and the cluster is started from it. */
  restore?: string;
}

/**
 * The keys of a stack file's `cluster` with its `env`, or a Spec that is already validated. A key may be an Output or a
 * promise. Names, counts and pools must be known in a preview.
 */
export type ClusterArgs = Extras &
  (InputsOf<ClusterConfig & { env: EnvironmentConfig | string }> | { spec: Spec });

interface Built {
  plan: Plan;
  resources: ClusterResources;
  outputs: Pending<StackOutputs>;
  principal: string;
  lastKubeconfig?: string;
}

type Outputs = { readonly [Key in keyof StackOutputs]: pulumi.Output<StackOutputs[Key]> };

/** A Kubernetes cluster on vSphere. Its children appear once it has read the previous roster. */
export class Cluster extends pulumi.ComponentResource<Built> {
  /** All that a stack of drover's own program exports. */
  readonly outputs: Outputs;
  /** The masters' FQDNs. */
  readonly masters: pulumi.Output<string[]>;
  /** The workers' FQDNs. */
  readonly workers: pulumi.Output<string[]>;
  /** The API server's URL. */
  readonly endpoint: pulumi.Output<string>;
  /** What this run does to which node, and why. */
  readonly plan: Promise<Plan>;
  readonly resources: Promise<ClusterResources>;
  readonly #name: string;
  readonly #args: ClusterArgs;
  readonly #opts: pulumi.ComponentResourceOptions;
  #provider?: k8s.Provider;

  constructor(name: string, args: ClusterArgs, opts: pulumi.ComponentResourceOptions = {}) {
    super(CLUSTER_TYPE, name, {}, componentOptions(opts, args));
    this.#name = name;
    this.#args = args;
    this.#opts = opts;
    const built = this.getData();
    this.plan = built.then(({ plan }) => plan);
    this.resources = built.then(({ resources }) => resources);
    const output = <Key extends keyof StackOutputs>(key: Key) =>
      pulumi.output(built.then(({ outputs }): unknown => outputs[key])) as unknown as pulumi.Output<
        StackOutputs[Key]
      >;
    this.outputs = {
      name: output("name"),
      nodes: output("nodes"),
      masters: output("masters"),
      workers: output("workers"),
      endpoint: output("endpoint"),
      kubeconfig: pulumi.secret(output("kubeconfig")),
      knownHosts: output("knownHosts"),
      dnsRecords: output("dnsRecords"),
      inventory: output("inventory"),
      roster: output("roster"),
    };
    this.masters = this.outputs.masters;
    this.workers = this.outputs.workers;
    this.endpoint = this.outputs.endpoint;
  }

  /** The administrator's, a secret. It resolves once every node is Ready and the add-ons are applied. */
  get kubeconfig(): pulumi.Output<string> {
    return this.outputs.kubeconfig.apply((text): pulumi.Output<string> => {
      // A provider with no kubeconfig would act on whichever cluster the caller's KUBECONFIG names.
      if (text === undefined && isReplay()) return UNKNOWN;
      if (text === undefined) throw runError(`${this.#name} has no kubeconfig, as it has bootstrap: none.`);
      return pulumi.output(text);
    });
  }

  /** For your own Kubernetes resources, which then wait for the cluster. It is made when it is first asked for. */
  get provider(): k8s.Provider {
    // With an identifier, a renewed kubeconfig does not replace what the provider manages.
    const clusterIdentifier = this.getData().then(({ principal }) => principal);
    const last = this.getData().then(({ lastKubeconfig }) => lastKubeconfig);
    this.#provider ??= new Provider(
      `${this.#name}-workloads`,
      { kubeconfig: steadyKubeconfig(this.kubeconfig, last), clusterIdentifier },
      { parent: this },
    );
    return this.#provider;
  }

  /** The SDK waits for this, so `dependsOn: [cluster]` covers all the children. */
  protected override async initialize(): Promise<Built> {
    // The SDK calls it before the constructor has set any field.
    await Promise.resolve();
    const { transform, restore, ...given } = this.#args;
    let spec: Spec | undefined;
    let awaited: PlainArguments | undefined;
    try {
      refuseUnknownTransforms(transform);
      const [stored, urn] = await Promise.all([
        outside.readOwnStack(),
        new Promise<string>((resolve) => this.urn.apply(resolve)),
      ]);
      const protection = isProtected(this.#opts) && { protect: true };
      if ("spec" in given) spec = protection ? { ...given.spec, ...protection } : given.spec;
      else {
        const { env, ...cluster } = given;
        awaited = await awaitArguments(
          { env, cluster: { ...cluster, ...protection } },
          await lastArguments(this, stored),
        );
        spec = resolveSpec(
          { env: undefined, ...awaited.values },
          { ...stackOptions(), secret: awaited.secret },
        );
      }
      const previous = readPrevious(stored, { urn, principal: principalFor(spec) });
      await refuseMove(this, previous.component?.urn);
      const isCallers = isChosen(this.#name, principalFor(previous.spec ?? spec));
      const backup = restore ?? (isCallers ? process.env.DROVER_RESTORE || undefined : undefined);
      refuseMissingBackup(backup);
      return await this.#build(spec, previous, awaited, { transform, restore: backup, isCallers });
    } catch (error) {
      throw refusal(
        this.#name,
        withUnknownNamed(spec ? locateError(spec, error) : error, awaited?.unknown ?? []),
      );
    }
  }

  async #build(
    given: Spec,
    previous: Previous,
    awaited: PlainArguments | undefined,
    { isCallers, ...extras }: Extras & { isCallers: boolean },
  ): Promise<Built> {
    // A refresh starts the provider before the program, which may then stop before it gets to the kubeconfig.
    if (previous.kubeconfig) sweepCopiesOf(previous.kubeconfig);
    const fromWatch = isCallers ? watchRequestOfCaller() : undefined;
    const watchRequest = fromWatch && withUndoneRequest(fromWatch, previous);
    // A refresh or a destroy is about what exists, whatever edits wait in the file.
    const spec = watchRequest ? specUnder(watchRequest, previous) : (isReplay() && previous.spec) || given;
    const site = new Site(spec.environment, { parent: this });
    const addons = await surveyAddons(spec, previous.addons, isCallers);
    const found = await survey(spec, previous, site, addons, {
      restore: extras.restore !== undefined,
      watchRequest,
      recount: isCallers ? recountOfCaller() : undefined,
    });
    const { plan } = found;
    const isIncomplete = awaited !== undefined && awaited.unknown.length > 0;
    if (isIncomplete) plan.warnings.push(incompleteWarning(awaited.unknown));
    if (isCallers) refuseExcess(plan, extras.restore !== undefined);
    if (!isReplay()) await refuseLossOfLocalVolumes(found);
    const prefix = previous.component?.prefix ?? childName(this.#name, "");
    tellCaller({
      cluster: { resource: this.#name, name: spec.name, principal: principalFor(spec), prefix },
      plan,
    });
    tellCaller({ objects: manifestChanges(previous.addons, addons.addons, prefix) });
    if (!isReplay()) announce(plan, this);

    const own = { prefix, principal: principalFor(spec), given: awaited?.values };
    this.registerOutputs(outputsToStore(found, own, watchRequest));
    const retains = this.#opts.retainOnDelete;
    const resources = assemble(createContext(found, { prefix, parent: this, retains, ...extras }), site);
    const unsure = isIncomplete && { endpoint: UNKNOWN, dnsRecords: UNKNOWN, roster: UNKNOWN };
    return {
      plan,
      resources,
      outputs: { ...outputsOf(found, resources), ...unsure },
      principal: principalFor(spec),
      lastKubeconfig: previous.kubeconfig,
    };
  }
}

function refuseMissingBackup(file: string | undefined): void {
  if (file === undefined || existsSync(file)) return;
  const remedy = "Use `drover restore`, which opens and verifies a backup. Otherwise unset DROVER_RESTORE.";
  throw new InputError([{ file, message: "there is no such backup to restore", remedy }]);
}

function principalFor({ name, environment }: Spec): string {
  return principalOf({ name, domain: environment.domain });
}

/** What this Cluster was given in its last run, under its present name or a former one. */
async function lastArguments(cluster: Cluster, stored: StoredResource[]): Promise<Arguments | undefined> {
  const urns = await formerUrns(cluster);
  const last = stored.find(({ urn, outputs }) => urns.includes(urn) && outputs?.record)?.outputs;
  // A release that stored no arguments took no Outputs, but an endpoint may since have become one.
  const { endpoint, externalEndpoint } = (last?.spec ?? {}) as Partial<Spec>;
  return last && ((last.given as Arguments | undefined) ?? { cluster: { endpoint, externalEndpoint } });
}
