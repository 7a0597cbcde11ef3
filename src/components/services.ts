/** MetalLB and metrics-server. Nothing waits for their pods, so that neither can hold up the repair of a node. */
import * as pulumi from "@pulumi/pulumi";
import { parse } from "yaml";
import { loadBalancerObjects } from "../render/load-balancer.js";
import { metricsObjects } from "../render/metrics.js";
import type { Context } from "./context.js";
import { createObjects } from "./objects.js";

export function createServices(
  context: Context,
  provider: pulumi.ProviderResource,
  kubeconfig: pulumi.Output<string>,
): pulumi.CustomResource[] {
  const { spec } = context;
  const authority = (): pulumi.Output<string> =>
    pulumi.unsecret(
      kubeconfig.apply((text): string => parse(text).clusters[0].cluster["certificate-authority-data"]),
    );
  const args = { provider, dependsOn: [] };
  return [
    ...createObjects(context, loadBalancerObjects(spec), { ...args, prefix: "metallb-" }),
    ...createObjects(context, spec.metrics ? metricsObjects(authority()) : [], {
      ...args,
      prefix: "metrics-",
    }),
  ];
}
