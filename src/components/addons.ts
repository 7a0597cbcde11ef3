import { join, relative, sep } from "node:path";
import type { Command } from "@pulumi/command/local/command.js";
import type * as k8s from "@pulumi/kubernetes";
import { Release } from "@pulumi/kubernetes/helm/v3/release.js";
import * as pulumi from "@pulumi/pulumi";
import type { LoadedAddon } from "../config/addon-files.js";
import { projectDirectory } from "../config/project-root.js";
import { splitLogin } from "../model/logins.js";
import { isLocalChart } from "../model/spec.js";
import { ADDON_PREFIX, COMMAND_TYPE, NETWORK_READY } from "../state/names.js";
import { AddonGates } from "./addon-gates.js";
import { isDue } from "./chart-checks.js";
import { createStep } from "./commands.js";
import type { Context } from "./context.js";
import { Held, type HeldResource } from "./held-addons.js";
import { createObjects } from "./objects.js";
import { after, edgesAfter, type Wait } from "./order.js";

/**
 * The add-ons in order, and after the members command, so that none stands before the repair of a node.
 * A pod network that is in service does not wait: a node may need its update to be Ready.
 */
export function createAddons(
  context: Context,
  provider: k8s.Provider,
  members: Command,
): pulumi.CustomResource[] {
  const { addons, heldAddons, briefing } = context;
  if (heldAddons) return holdAddons(context, heldAddons, provider, members);
  const gates = new AddonGates(context, provider);
  const created: pulumi.CustomResource[] = [];
  let before: pulumi.CustomResource[] = [];
  const apply = (addon: LoadedAddon, wait: Wait | undefined): void => {
    before = createAddon(context, addon, provider, gates, edgesAfter(wait, before));
    created.push(...before);
  };

  const networkEnd = addons.findLastIndex(({ podNetwork }) => podNetwork) + 1;
  for (const addon of addons.slice(0, networkEnd)) {
    apply(addon, briefing.hasPodNetwork ? undefined : after([members]));
  }
  if (networkEnd > 0) {
    before = [createNetworkReady(context, edgesAfter(after([members]), before))];
    created.push(...before);
  }
  for (const addon of addons.slice(networkEnd)) apply(addon, after([members]));
  // Nothing waits for this, so a refusal ends the program.
  void gates.atEnd([members, ...created]);
  return created;
}

function createNetworkReady({ parent, run, nameOf }: Context, dependsOn: Wait): Command {
  return createStep(nameOf(NETWORK_READY), { input: { step: "network" }, run }, { parent, dependsOn });
}

/** One after the other, as the engine takes an excluded resource only after all that it depends on. */
function holdAddons(
  context: Context,
  held: HeldResource[],
  provider: k8s.Provider,
  members: Command,
): pulumi.CustomResource[] {
  const created: pulumi.CustomResource[] = [];
  for (const resource of held) {
    const dependsOn = edgesAfter(undefined, [created.at(-1) ?? members]);
    const opts = { parent: context.parent, provider, dependsOn };
    created.push(
      resource.type === COMMAND_TYPE ? createNetworkReady(context, dependsOn) : new Held(resource, opts),
    );
  }
  return created;
}

function createAddon(
  context: Context,
  addon: LoadedAddon,
  provider: k8s.Provider,
  gates: AddonGates,
  turn: Wait,
): pulumi.CustomResource[] {
  const { spec, parent, lifetime, transform, nameOf } = context;
  const { name, chart, repo, version, namespace = "default", wait, chartDigest } = addon;
  const seconds = spec.timeouts.readySeconds;
  // The provider would wait in vain for a dead node's pod.
  const passesDeadNodes =
    wait && addon.podNetwork && context.briefing.hasPodNetwork && context.hasUnreadyNode;
  if (!chart) {
    const resources = createObjects(context, addon.objects, {
      provider,
      dependsOn: gates.before(addon, turn),
      waitSeconds: wait ? seconds : undefined,
      prefix: ADDON_PREFIX,
      passesDeadNodes,
      beforeJudged: (object, guards) => gates.beforeJudged(addon, object, guards),
    });
    // Nothing waits for this, so a failure ends the program.
    if (passesDeadNodes) void gates.rollOut(addon, resources);
    return resources;
  }
  const { url, login } = splitLogin(repo ?? "");
  const release = {
    name,
    namespace,
    chart: isLocalChart(chart) ? fromWorkingFolder(chart) : chart,
    version,
    repositoryOpts: repo
      ? { repo: url, ...(login && { username: login.user, password: login.password }) }
      : undefined,
    // The provider sees no edit of a local chart that keeps its version.
    description: chartDigest && `Chart files ${chartDigest}`,
  };
  const wanted = { ...release, values: addon.values };
  const applied = context.previous.addons.releases.get(name);
  // A release that is not due stays as it was applied, or it would be upgraded only to be waited for.
  const skipsWait = isDue(wanted, applied)
    ? passesDeadNodes
    : Boolean(applied?.skipAwait && applied.waitForJobs);
  // A Release is previewed without the API. A Chart would fail while that is down, and runs no hooks.
  const args: k8s.helm.v3.ReleaseArgs = {
    ...release,
    ...(login && { repositoryOpts: pulumi.secret(release.repositoryOpts ?? {}) }),
    createNamespace: true,
    // Pulumi does not tell a program which parts of a setting were secret.
    values: pulumi.secret(addon.values),
    allowNullValues: true,
    resetValues: true,
    skipAwait: !wait || skipsWait,
    waitForJobs: wait,
    timeout: seconds,
    maxHistory: 10,
  };
  const dependsOn = gates.before(addon, turn, wanted);
  // A release that moves to another namespace must first let go of what it owns outside both.
  const opts: pulumi.CustomResourceOptions = {
    parent,
    provider,
    dependsOn,
    deletedWith: lifetime,
    deleteBeforeReplace: true,
  };
  transform.release?.(args, opts);
  const resource = new Release(nameOf(`${ADDON_PREFIX}${name}`), args, opts);
  if (passesDeadNodes) void gates.rollOut(addon, [resource]);
  // What fails in these two is no reason to stop.
  else if (wait) gates.tellOfWait(addon, dependsOn, resource).catch(() => {});
  if (applied?.namespace !== namespace) gates.afterInstall(wanted, resource).catch(() => {});
  return [resource];
}

/** The provider runs where the program does. An absolute path would differ on the next checkout. */
function fromWorkingFolder(path: string): string {
  return `./${relative(process.cwd(), join(projectDirectory(), path)).replaceAll(sep, "/")}`;
}
