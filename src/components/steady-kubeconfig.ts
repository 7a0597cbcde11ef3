import * as pulumi from "@pulumi/pulumi";
import { isKnown } from "./order.js";

/**
 * The kubeconfig for a provider. A preview of an upgrade or a renewal does not know the new one, and the engine would show
 * every object of that provider as changed. The `last` one opens the same cluster, so the preview takes that.
 */
export function steadyKubeconfig(
  next: pulumi.Output<string>,
  last: pulumi.Input<string | undefined>,
): pulumi.Output<string> {
  if (!pulumi.runtime.isDryRun()) return next;
  return pulumi
    .all([isKnown(next), last])
    .apply(([known, text]) => (known || !text ? next : pulumi.secret(text)));
}
