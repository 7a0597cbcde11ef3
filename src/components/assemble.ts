import type { Command } from "@pulumi/command/local/command.js";
import type * as k8s from "@pulumi/kubernetes";
import { Provider } from "@pulumi/kubernetes/provider.js";
import * as pulumi from "@pulumi/pulumi";
import { serverUrl } from "../render/kubeadm.js";
import { clusterInputsOf } from "../state/attempt.js";
import { createAddons } from "./addons.js";
import { createCloudProvider } from "./cloud-provider.js";
import { createStep } from "./commands.js";
import type { Context } from "./context.js";
import { createFlannel } from "./flannel.js";
import { Protection } from "./markers.js";
import type { Node } from "./node.js";
import { isRefreshing, isReplay } from "./operation.js";
import { after, edgesAfter, succeeded } from "./order.js";
import { outside } from "./outside.js";
import { createReleases, createRules } from "./rules.js";
import { createPolicyController, createServices } from "./services.js";
import { steadyKubeconfig } from "./steady-kubeconfig.js";
import { createVolumeGuards } from "./volumes.js";
import { type Rule, retireMachine, type Site } from "./vsphere/index.js";
import { createMasters, createWorkers } from "./waves.js";

/** A cluster's children. With `bootstrap: none` it has only nodes and rules. */
export interface ClusterResources {
  masters: Node[];
  workers: Node[];
  antiAffinityRules: Rule[];
  /** Absent until a run first restarts or replaces a node. */
  prepare?: Command;
  kubeconfig?: Command;
  provider?: k8s.Provider;
  podNetwork: pulumi.CustomResource[];
  cloudProvider: pulumi.CustomResource[];
  /** The objects of the policy controller, MetalLB and metrics-server. */
  services: pulumi.CustomResource[];
  members?: Command;
  /** Releases and objects in order, and the command that awaits their pod network. */
  addons: pulumi.CustomResource[];
  volumeGuards: Command[];
}

/** Registers the cluster's resources, in the order that keeps it safe. */
export function assemble(context: Context, site: Site): ClusterResources {
  const { spec, previous } = context;
  const inputs = clusterInputsOf(context);
  const prepare = inputs.prepare ? createPrepare(context, inputs.prepare) : undefined;
  const prepared = prepare ? [prepare] : [];
  const releases = createReleases(context, site, prepared);
  const { masters, mastersDone } = createMasters(context, [...prepared, ...releases.values()]);
  // A replay would store a provider that has no kubeconfig.
  const hasApi = spec.bootstrap === "kubeadm" && (!isReplay() || previous.kubeconfig !== undefined);
  const api = hasApi ? createApi(context, mastersDone) : undefined;
  const podNetwork = api && spec.podNetwork === "flannel" ? createFlannel(context, api.provider) : [];
  const cloudProvider = api ? createCloudProvider(context, api.provider) : [];
  const workers = createWorkers(context, [...prepared, ...mastersDone]);
  const registered = workers.map(({ last }) => last);
  const services = api
    ? [...createPolicyController(context, api.provider), ...createServices(context, api, registered)]
    : [];

  const everything = [
    ...prepared,
    ...releases.values(),
    ...[...masters, ...workers].map((node) => node.last),
    ...podNetwork,
    ...cloudProvider,
    ...services,
  ];
  const members = api && createMembers(context, inputs.members, [...masters, ...workers], everything);
  const note = (finished: boolean): void =>
    context.lifetime.noteFinished(finished ? previous.runs + 1 : undefined);
  if (isReplay()) context.lifetime.noteFinished(previous.lastFinished);
  else if (pulumi.runtime.isDryRun()) note(true);
  else succeeded(members ? [members] : everything).then(note, () => note(false));

  if (!isReplay()) retireMachines(context, members);
  const antiAffinityRules = createRules(context, site, masters, releases);
  const addons = api && members ? createAddons(context, api.provider, members) : [];
  const volumeGuards =
    api && members
      ? createVolumeGuards(context, api.steady, [...everything, ...antiAffinityRules, members], addons)
      : [];
  if (spec.protect) {
    const dependsOn = [
      ...everything,
      ...antiAffinityRules,
      ...addons,
      ...volumeGuards,
      ...(members ? [members] : []),
    ];
    new Protection(context.nameOf("protection"), { parent: context.parent, dependsOn, protect: true });
  }
  return {
    masters,
    workers,
    antiAffinityRules,
    prepare,
    kubeconfig: api?.kubeconfig,
    provider: api?.provider,
    podNetwork,
    cloudProvider,
    services,
    members,
    addons,
    volumeGuards,
  };
}

/** No node is drained before this has succeeded. */
function createPrepare({ parent, run, transform, nameOf }: Context, input: string): Command {
  return createStep(nameOf("prepare"), { input, run, transform: transform.prepare }, { parent });
}

function createApi(
  context: Context,
  mastersDone: pulumi.CustomResource[],
): { kubeconfig: Command; provider: k8s.Provider; steady: pulumi.Output<string> } {
  const { spec, plan, parent, run, transform, nameOf, previous, contact } = context;
  const { kubernetesVersion, requests } = plan.roster.cluster;
  // Until the pod network exists, it must wait for no more than the first master.
  const wait = after(previous.settled ? mastersDone : mastersDone.slice(0, 1));
  const kubeconfig = createStep(
    nameOf("kubeconfig"),
    {
      // An upgrade renews the admin's certificate too.
      input: {
        step: "kubeconfig",
        server: serverUrl(spec, plan.roster),
        kubernetesVersion,
        renew: requests.renew,
      },
      run,
      logging: "none",
      transform: transform.kubeconfig,
    },
    { parent, dependsOn: wait, additionalSecretOutputs: ["stdout"] },
  );
  kubeconfig.stdout.apply(outside.sweepCopiesOf);
  const steady = steadyKubeconfig(kubeconfig.stdout, previous.kubeconfig);
  // With an identifier, a renewed kubeconfig does not make the provider replace all that it manages.
  const args: k8s.ProviderArgs = {
    kubeconfig: steady,
    clusterIdentifier: contact.principal,
    enableServerSideApply: true,
    // A manifest may take over an object that exists. From 4.30 the provider must be told so, and older ones drop the key.
    ...{ upsertExistingObjects: true },
  };
  const opts = { parent };
  transform.provider?.(args, opts);
  return { kubeconfig, steady, provider: new Provider(nameOf("kubernetes"), args, opts) };
}

/** The engine deletes nothing while this has not succeeded, even with `--continue-on-error`. */
function createMembers(
  context: Context,
  input: string,
  nodes: Node[],
  everything: pulumi.CustomResource[],
): Command {
  const { parent, run, transform, nameOf } = context;
  const registrations = nodes.flatMap((node) => node.registration ?? []);
  return createStep(
    nameOf("members"),
    { input, run, transform: transform.members },
    { parent, dependsOn: edgesAfter(after(everything), registrations) },
  );
}

/** A retired VM stays in the state until a node next leaves, or the next refresh, so that the next preview is empty. */
function retireMachines({ previous, plan, parent, nameOf }: Context, members: Command | undefined): void {
  const abandoned = new Set(plan.roster.cluster.abandoned.map(({ name }) => name));
  for (const { node, retires } of plan.work) {
    const machine = retires && previous.nodes.get(node)?.machine;
    if (!machine) continue;
    const { urn, state } = machine;
    // Until a node of a lost pool has left the cluster, `lost` can be taken back.
    const dependsOn = members && abandoned.has(node) ? after([members]) : undefined;
    const name = nameOf(`retired-${state.name}-${state.replaceTrigger}`);
    retireMachine(name, { existing: state, alias: urn }, { parent, dependsOn });
  }
  if (plan.leaving.length > 0 || (previous.retired.length > 0 && isRefreshing())) return;
  for (const { resourceName, state } of previous.retired)
    retireMachine(resourceName, { existing: state }, { parent });
}
