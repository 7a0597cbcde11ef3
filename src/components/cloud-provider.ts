import type * as pulumi from "@pulumi/pulumi";
import { cloudProviderObjects } from "../render/cloud-provider.js";
import type { Context } from "./context.js";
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
