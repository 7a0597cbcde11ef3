/** A MetalLB or metrics-server that someone else has installed. The provider would take its objects over, and later delete them. */
import { type ApiReader, findIn } from "../clients/kubernetes/reader.js";
import type { Problem } from "../model/errors.js";
import { type LiveObject, OWN_SERVICE } from "../model/objects.js";
import type { Spec } from "../model/spec.js";

const SIGNS = {
  loadBalancer: "/apis/apiextensions.k8s.io/v1/customresourcedefinitions/ipaddresspools.metallb.io",
  metrics: "/apis/apiregistration.k8s.io/v1/apiservices/v1beta1.metrics.k8s.io",
};

export async function foreignServices(api: ApiReader, spec: Spec): Promise<Problem[]> {
  const problems: Problem[] = [];
  for (const key of ["loadBalancer", "metrics"] as const) {
    const found = spec[key] && (await findIn<LiveObject>(api, SIGNS[key]));
    if (!found || found.metadata.annotations?.[OWN_SERVICE]) continue;
    problems.push({
      key: `cluster.${key}`,
      message: `the cluster has ${found.metadata.name} from another install`,
      remedy: "Remove that install first, or take this key out.",
    });
  }
  return problems;
}
