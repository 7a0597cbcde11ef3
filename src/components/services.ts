/** MetalLB and metrics-server. Nothing waits for their pods, so that neither can hold up the repair of a node. */
import * as pulumi from "@pulumi/pulumi";
import { parse } from "yaml";
import { type KubeObject, OWN_SERVICE } from "../model/objects.js";
import { loadBalancerObjects } from "../render/load-balancer.js";
import { metricsObjects } from "../render/metrics.js";
import type { Context } from "./context.js";
import { createObjects, FORCE, withAnnotations } from "./objects.js";
import { after } from "./order.js";

/** They come after `workers`, since the masters answer for MetalLB's addresses until there is one. */
export function createServices(
  context: Context,
  { provider, steady }: { provider: pulumi.ProviderResource; steady: pulumi.Output<string> },
  workers: pulumi.CustomResource[],
): pulumi.CustomResource[] {
  const { spec, plan } = context;
  if (!spec.loadBalancer && !spec.metrics) return [];
  const dependsOn = after(workers);
  const create = (name: string, objects: KubeObject[]): pulumi.CustomResource[] =>
    createObjects(
      context,
      // An edit of the stack file goes over one by hand.
      objects.map((object) => withAnnotations(object, { [OWN_SERVICE]: name, [FORCE]: "true" })),
      { provider, dependsOn, prefix: `${name}-` },
    );
  const authority = pulumi.unsecret(
    steady.apply((text): string => parse(text).clusters[0].cluster["certificate-authority-data"]),
  );
  const hasWorkers = plan.roster.nodes.some(({ role }) => role === "worker");
  return [
    ...create("metallb", loadBalancerObjects(spec, hasWorkers)),
    ...create("metrics", metricsObjects(spec, authority)),
  ];
}
