import type { Command } from "@pulumi/command/local/command.js";
import type * as pulumi from "@pulumi/pulumi";
import { ENV, RUN_STEP } from "../registration/input.js";
import { cloudProviderObjects } from "../render/cloud-provider.js";
import { createStep } from "./commands.js";
import type { Context } from "./context.js";
import { VOLUME_GUARD } from "./names.js";
import { createObjects } from "./objects.js";

/**
 * The CPI and the CSI driver. They wait for no worker and nothing waits for their pods: a node that goes
 * needs the driver to detach its volumes, so a mended login must get through first.
 */
export function createCloudProvider(
  context: Context,
  provider: pulumi.ProviderResource,
): pulumi.CustomResource[] {
  const objects = cloudProviderObjects(context.spec, context.plan.roster.cluster.kubernetesVersion);
  return createObjects(context, objects, { provider, dependsOn: [], prefix: "cloud-" });
}

/**
 * vSphere deletes a VM with every disk that is attached to it. A guard does nothing until it is deleted,
 * which is before all that it depends on, and then fails while a volume is attached. The first is there
 * even if an add-on fails. The second keeps a refused destroy from dropping the add-ons from the state.
 */
export function createVolumeGuards(
  { parent, run, nameOf }: Context,
  kubeconfig: Command,
  cluster: pulumi.Resource[],
  addons: pulumi.Resource[],
): Command[] {
  const guard = (name: string, dependsOn: pulumi.Resource[]): Command =>
    createStep(
      nameOf(name),
      {
        input: { step: "volumes" },
        run,
        create: undefined,
        delete: RUN_STEP,
        environment: { [ENV.kubeconfig]: kubeconfig.stdout },
      },
      { parent, dependsOn, additionalSecretOutputs: ["environment"] },
    );
  const first = guard(VOLUME_GUARD, cluster);
  return [first, guard(`last-${VOLUME_GUARD}`, [first, ...addons])];
}
