import { existsSync } from "node:fs";
import * as pulumi from "@pulumi/pulumi";
import { type ClusterConfig, type EnvironmentConfig, locateError, resolveSpec } from "../config/index.js";
import { InputError } from "../model/errors.js";
import { groupBy, namesOf } from "../model/lookup.js";
import type { Plan } from "../model/plan.js";
import type { Spec } from "../model/spec.js";
import { withUndoneRequest } from "../plan/requests.js";
import { principalOf } from "../registration/contact.js";
import { originsOf } from "../state/addons.js";
import { clusterOutputsOf } from "../state/attempt.js";
import { CLUSTER_TYPE, DEFAULT_NAME } from "../state/names.js";
import { readPrevious } from "../state/previous.js";
import { surveyAddons } from "./addon-survey.js";
import { assemble, type ClusterResources } from "./assemble.js";
import { stackOptions } from "./config.js";
import { createContext } from "./context.js";
import { sweepStoredCopies } from "./kubeconfig-copies.js";
import { type ClusterOutputs, outputsOf, type Pending } from "./outputs.js";
import { refuseExcess } from "./reviewed.js";
import { readOwnStack } from "./stack-state.js";
import { survey } from "./survey.js";
import { type ClusterTransforms, refuseUnknownTransforms } from "./transforms.js";
import { refusal, tellCaller } from "./verdict.js";
import { refuseLossOfLocalVolumes } from "./volumes.js";
import { Site } from "./vsphere/index.js";
import { specUnder, watchRequestOfCaller } from "./watch-request.js";

interface Extras {
  transform?: ClusterTransforms;
  /** Path of an opened backup. Every master is replaced, and the cluster is started from it. */
  restore?: string;
}

/** The keys of a stack file's `cluster` with its `env`, or a Spec that is already validated. Plain values only. */
export type ClusterArgs = Extras & ((ClusterConfig & { env: EnvironmentConfig | string }) | { spec: Spec });

interface Built {
  plan: Plan;
  resources: ClusterResources;
  outputs: Pending<ClusterOutputs>;
}

type Outputs = { readonly [Key in keyof ClusterOutputs]: pulumi.Output<ClusterOutputs[Key]> };

/** A Kubernetes cluster on vSphere. Its children appear once it has read the previous roster. */
export class Cluster extends pulumi.ComponentResource<Built> {
  readonly outputs: Outputs;
  /** What this run does to which node, and why. */
  readonly plan: Promise<Plan>;
  readonly resources: Promise<ClusterResources>;
  readonly #name: string;
  readonly #args: ClusterArgs;

  constructor(name: string, args: ClusterArgs, opts: pulumi.ComponentResourceOptions = {}) {
    super(CLUSTER_TYPE, name, {}, opts);
    this.#name = name;
    this.#args = args;
    const built = this.getData();
    this.plan = built.then(({ plan }) => plan);
    this.resources = built.then(({ resources }) => resources);
    const output = <Key extends keyof ClusterOutputs>(key: Key) =>
      pulumi.output(built.then(({ outputs }): unknown => outputs[key])) as unknown as pulumi.Output<
        ClusterOutputs[Key]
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
  }

  /** The SDK waits for this, so `dependsOn: [cluster]` covers all the children. */
  protected override async initialize(): Promise<Built> {
    // The SDK calls it before the constructor has set any field.
    await Promise.resolve();
    const asked = this.#name === DEFAULT_NAME ? process.env.DROVER_RESTORE || undefined : undefined;
    const { transform, restore = asked, ...given } = this.#args;
    let spec: Spec | undefined;
    try {
      refuseUnknownTransforms(transform);
      spec = specOf(given);
      if (restore !== undefined && !existsSync(restore)) {
        const remedy =
          "Use `drover restore`, which opens and verifies a backup. Otherwise unset DROVER_RESTORE.";
        throw new InputError([{ file: restore, message: "there is no such backup to restore", remedy }]);
      }
      return await this.#build(spec, { transform, restore });
    } catch (error) {
      throw refusal(this.#name, spec ? locateError(spec, error) : error);
    }
  }

  async #build(given: Spec, extras: Extras): Promise<Built> {
    const [stored, urn] = await Promise.all([
      readOwnStack(),
      new Promise<string>((resolve) => this.urn.apply(resolve)),
    ]);
    sweepStoredCopies(stored, this.#name);
    const previous = readPrevious(stored, { urn, principal: principalFor(given) });
    const isDefault = this.#name === DEFAULT_NAME;
    const fromWatch = isDefault ? watchRequestOfCaller() : undefined;
    const watchRequest = fromWatch && withUndoneRequest(fromWatch, previous);
    const spec = watchRequest ? specUnder(watchRequest, previous) : given;
    const site = new Site(spec.environment, { parent: this });
    const addons = await surveyAddons(spec, previous.addons, isDefault);
    const found = await survey(spec, previous, site, addons, {
      restore: extras.restore !== undefined,
      watchRequest,
    });
    const { plan } = found;
    if (isDefault) refuseExcess(plan, extras.restore !== undefined);
    await refuseLossOfLocalVolumes(found);
    tellCaller(this.#name, plan);
    this.#announce(plan);

    const { applied, ...outputs } = clusterOutputsOf(found, watchRequest);
    this.registerOutputs({
      ...outputs,
      spec: pulumi.secret(spec),
      ...(applied && { applied: pulumi.secret(applied) }),
      principal: principalFor(spec),
      ...(found.ledger.length > 0 && { ledger: pulumi.secret(found.ledger) }),
      origins: originsOf(previous.addons),
      ...(Object.keys(found.sources).length > 0 && { sources: pulumi.secret(found.sources) }),
      unlisted: found.unlisted,
    });
    const resources = assemble(createContext(found, { name: this.#name, parent: this, ...extras }), site);
    return { plan, resources, outputs: outputsOf(found, resources) };
  }

  /** The engine shows a reboot as a plain update, so the program says what each one means. */
  #announce({ changes, behind, warnings }: Plan): void {
    const verbs = {
      create: "join",
      update: "be updated",
      restart: "restart",
      replace: "be replaced",
      delete: "go",
    };
    for (const { node, action, risk, reason } of changes) {
      if (risk !== "low" || action === "replace")
        pulumi.log.warn(`${node} will ${verbs[action]}: ${reason}`, this);
    }
    const mild = changes.filter(({ action, risk }) => action === "update" && risk === "low");
    for (const [reason, same] of groupBy(mild, ({ reason }) => reason))
      pulumi.log.info(
        `${namesOf(same.map(({ node }) => ({ name: node })))} will be updated: ${reason}`,
        this,
      );
    for (const warning of warnings) pulumi.log.warn(warning, this);
    for (const { node, keys, until } of behind)
      pulumi.log.info(
        `${node} is behind until it ${until ? "restarts" : "is rolled"}: ${keys.join(", ")}`,
        this,
      );
  }
}

function principalFor({ name, environment }: Spec): string {
  return principalOf({ name, domain: environment.domain });
}

function specOf(given: Omit<ClusterArgs, keyof Extras>): Spec {
  if ("spec" in given) return given.spec as Spec;
  const { env, ...cluster } = given as { env: unknown };
  return resolveSpec({ env, cluster }, stackOptions());
}
