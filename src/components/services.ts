/** The policy controller, MetalLB and metrics-server. Nothing waits for their pods, so that none can hold up the repair of a node. */
import * as pulumi from "@pulumi/pulumi";
import { parse } from "yaml";
import { type KubeObject, OWN_SERVICE } from "../model/objects.js";
import { announcersOf } from "../plan/subnets.js";
import { serverUrl } from "../render/kubeadm.js";
import { loadBalancerObjects } from "../render/load-balancer.js";
import { metricsObjects } from "../render/metrics.js";
import { networkPolicyObjects } from "../render/network-policy.js";
import type { Context } from "./context.js";
import { createObjects, FORCE, type ObjectsArgs, withAnnotations } from "./objects.js";
import { after } from "./order.js";

function createService(
  context: Context,
  name: string,
  objects: KubeObject[],
  args: Pick<ObjectsArgs, "provider" | "dependsOn">,
): pulumi.CustomResource[] {
  // An edit of the stack file goes over one by hand.
  const owned = objects.map((object) => withAnnotations(object, { [OWN_SERVICE]: name, [FORCE]: "true" }));
  return createObjects(context, owned, { ...args, prefix: `${name}-` });
}

export function createPolicyController(
  context: Context,
  provider: pulumi.ProviderResource,
): pulumi.CustomResource[] {
  const objects = networkPolicyObjects(context.spec, serverUrl(context.spec, context.plan.roster));
  return createService(context, "policies", objects, { provider, dependsOn: [] });
}

/** They come after `workers`, since the masters answer for MetalLB's addresses until there is one. */
export function createServices(
  context: Context,
  { provider, steady }: { provider: pulumi.ProviderResource; steady: pulumi.Output<string> },
  workers: pulumi.CustomResource[],
): pulumi.CustomResource[] {
  const { spec, plan } = context;
  if (!spec.loadBalancer && !spec.metrics) return [];
  const args = { provider, dependsOn: after(workers) };
  const authority = pulumi.unsecret(
    steady.apply((text): string => parse(text).clusters[0].cluster["certificate-authority-data"]),
  );
  const hasWorkers = plan.roster.nodes.some(({ role }) => role === "worker");
  return [
    ...createService(context, "metallb", loadBalancerObjects(spec, hasWorkers, announcersOf(spec)), args),
    ...createService(context, "metrics", metricsObjects(spec, authority), args),
  ];
}
