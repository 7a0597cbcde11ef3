import type { Command } from "@pulumi/command/local/command.js";
import * as k8s from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import type { NodeRecord } from "../model/roster.js";
import { poolOf } from "../plan/index.js";
import { serverUrl } from "../render/kubeadm.js";
import { createAddons } from "./addons.js";
import { createCloudProvider } from "./cloud-provider.js";
import { createStep } from "./commands.js";
import { type Context, Protection } from "./context.js";
import { createFlannel } from "./flannel.js";
import { sweepCopiesOf } from "./kubeconfig-copies.js";
import { Node, type NodeArgs } from "./node.js";
import { after, edgesAfter, mastersInOrder, succeeded, wavesOf } from "./order.js";
import { isRefreshing } from "./refreshing.js";
import { createVolumeGuards } from "./volumes.js";
import { createAntiAffinityRules, type Rule, retireMachine, type Site } from "./vsphere/index.js";

/** A cluster's children. With `bootstrap: none` it has only nodes and rules. */
export interface ClusterResources {
  masters: Node[];
  workers: Node[];
  antiAffinityRules: Rule[];
  kubeconfig?: Command;
  provider?: k8s.Provider;
  podNetwork: pulumi.CustomResource[];
  cloudProvider: pulumi.CustomResource[];
  members?: Command;
  /** Releases and objects in order, and the command that awaits their pod network. */
  addons: pulumi.CustomResource[];
  volumeGuards: Command[];
}

/** Registers the cluster's resources, in the order that keeps it safe. */
export function assemble(context: Context, site: Site): ClusterResources {
  const { spec, previous } = context;
  const masters = createMasters(context);
  // Workers join a new cluster through its first master. In a running one they keep clear of restarts.
  const joined = masters.filter((master, place) => place === 0 || isServing(context, master.record));
  const mastersDone = joined.map((master) => master.last);
  const api = spec.bootstrap === "kubeadm" ? createApi(context, mastersDone) : undefined;
  if (api) for (const master of masters) master.label(api.provider);
  const podNetwork = api && spec.podNetwork === "flannel" ? createFlannel(context, api.provider) : [];
  const cloudProvider = api ? createCloudProvider(context, api.provider) : [];
  const workers = createWorkers(context, mastersDone, api?.provider);

  const everything = [...[...masters, ...workers].map((node) => node.last), ...podNetwork, ...cloudProvider];
  const members = api && createMembers(context, [...masters, ...workers], everything);
  const note = (finished: boolean): void =>
    context.lifetime.noteFinished(finished ? previous.runs + 1 : undefined);
  if (pulumi.runtime.isDryRun()) note(true);
  else succeeded(members ? [members] : everything).then(note, () => note(false));

  retireMachines(context);
  const antiAffinityRules = createRules(context, site, masters);
  const addons = api && members ? createAddons(context, api.provider, members) : [];
  const volumeGuards =
    api && members
      ? createVolumeGuards(context, api.kubeconfig, [...everything, ...antiAffinityRules, members], addons)
      : [];
  if (spec.protect) {
    const dependsOn = [
      ...everything,
      ...antiAffinityRules,
      ...addons,
      ...volumeGuards,
      ...(members ? [members] : []),
    ];
    new Protection(context.nameOf, { parent: context.parent, dependsOn, protect: true });
  }
  return {
    masters,
    workers,
    antiAffinityRules,
    ...api,
    podNetwork,
    cloudProvider,
    members,
    addons,
    volumeGuards,
  };
}

/** One whose registration failed may have joined all the same, so its VM is not disturbed out of turn either. */
function isServing({ spec, previous, replaced, resized }: Context, { name }: NodeRecord): boolean {
  const stored = previous.nodes.get(name);
  if (!stored?.hostKey) return false;
  return stored.registered || spec.bootstrap === "none" || replaced.has(name) || resized.has(name);
}

function createNode(context: Context, args: Omit<NodeArgs, "context">): Node {
  return new Node(context.nameOf(args.record.name), { context, ...args }, { parent: context.parent });
}

/** One at a time. Each waits whether or not it has changed, as `--replace` shows in no plan. */
function createMasters(context: Context): Node[] {
  const masters: Node[] = [];
  const { restore } = context.briefing;
  const machines: pulumi.CustomResource[] = [];
  // In a restore all the old masters must be gone before the first new one starts etcd.
  const allCloned = restore ? Promise.resolve().then(() => after(machines)) : undefined;
  for (const record of mastersInOrder(context, restore !== undefined)) {
    const waits = !restore && isServing(context, record);
    const master = createNode(context, {
      record,
      machineAfter: waits ? after(masters.map((elder) => elder.last)) : undefined,
      joinAfter: allCloned,
      elders: masters.flatMap((elder) => elder.registration ?? []),
    });
    masters.push(master);
    machines.push(master.vm);
  }
  return masters;
}

/** New workers come all at once. Those in service follow in waves, when the new capacity is there. */
function createWorkers(
  context: Context,
  mastersDone: pulumi.CustomResource[],
  provider?: k8s.Provider,
): Node[] {
  const records = context.plan.roster.nodes.filter(({ role }) => role === "worker");
  const create = (args: Omit<NodeArgs, "context">): Node => {
    const node = createNode(context, args);
    if (provider) node.label(provider);
    return node;
  };
  const joinAfter = after(mastersDone);
  const workers = records
    .filter((record) => !isServing(context, record))
    .map((record) => create({ record, joinAfter }));
  let before = [...mastersDone, ...workers.map((node) => node.last)];

  const serving = records.filter((record) => isServing(context, record));
  for (const wave of wavesOf(serving, context)) {
    const machineAfter = after(before);
    const nodes = wave.map((record) => create({ record, machineAfter }));
    workers.push(...nodes);
    before = nodes.map((node) => node.last);
  }
  const places = new Map(records.map((record, place) => [record, place]));
  return workers.sort((a, b) => (places.get(a.record) ?? 0) - (places.get(b.record) ?? 0));
}

function createApi(
  context: Context,
  mastersDone: pulumi.CustomResource[],
): { kubeconfig: Command; provider: k8s.Provider } {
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
  kubeconfig.stdout.apply(sweepCopiesOf);
  // With an identifier, a renewed kubeconfig does not make the provider replace all that it manages.
  const args: k8s.ProviderArgs = {
    kubeconfig: kubeconfig.stdout,
    clusterIdentifier: contact.principal,
    enableServerSideApply: true,
  };
  const opts = { parent };
  transform.provider?.(args, opts);
  return { kubeconfig, provider: new k8s.Provider(nameOf("kubernetes"), args, opts) };
}

/** The engine deletes nothing while this has not succeeded, even with `--continue-on-error`. */
function createMembers(context: Context, nodes: Node[], everything: pulumi.CustomResource[]): Command {
  const { plan, parent, run, transform, nameOf } = context;
  const departed = plan.roster.cluster.departed.map(({ name, serial }) => `${name}#${serial}`);
  const registrations = nodes.flatMap((node) => node.registration ?? []);
  return createStep(
    nameOf("members"),
    { input: { step: "members", departed }, run, transform: transform.members },
    { parent, dependsOn: edgesAfter(after(everything), registrations) },
  );
}

/** A retired VM stays in the state until the next departure or refresh, so that the next preview is empty. */
function retireMachines({ previous, plan, retiring, parent, nameOf }: Context): void {
  for (const { urn, state } of retiring) {
    retireMachine(
      nameOf(`retired-${state.name}-${state.replaceTrigger}`),
      { existing: state, alias: urn },
      { parent },
    );
  }
  if (plan.departing.length > 0 || (previous.retired.length > 0 && isRefreshing())) return;
  for (const { resourceName, state } of previous.retired)
    retireMachine(resourceName, { existing: state }, { parent });
}

function createRules(context: Context, site: Site, masters: Node[]): Rule[] {
  const { spec, previous, parent, transform } = context;
  return createAntiAffinityRules(
    context.nameOf("masters"),
    {
      site,
      clusterName: spec.name,
      masters: spec.antiAffinity ? masters.map(({ record, vm }) => ({ pool: poolOf(spec, record), vm })) : [],
      existing: previous.rules,
      transform: transform.antiAffinityRule,
    },
    { parent },
  );
}
