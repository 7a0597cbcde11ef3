import type { Problem } from "../../model/errors.js";
import { section } from "../../model/json.js";
import { overridesAddresses } from "../../model/lookup.js";
import { type Addon, isLocalChart, type Spec } from "../../model/spec.js";
import type { ClusterKeys } from "../schema/cluster.js";

export function* checkAddons({ addons, bootstrap, podNetwork }: Spec): Generator<Problem> {
  if (addons.length > 0 && bootstrap === "none") yield needsKubernetes("addons");
  for (const [place, addon] of addons.entries()) {
    const key = `cluster.addons.${place}`;
    if (addons.findIndex(({ name }) => name === addon.name) < place) {
      yield { key: `${key}.name`, message: `two add-ons are named ${addon.name}`, remedy: "Rename one." };
    }
    if (addon.podNetwork && podNetwork !== "none") {
      const message = `${addon.name} would be a second pod network beside ${podNetwork}`;
      yield { key: `${key}.podNetwork`, message, remedy: "Set the cluster's podNetwork to none." };
    }
    yield* checkSource(addon, key);
  }
}

function* checkSource(addon: Addon, at: string): Generator<Problem> {
  const { name, chart, manifests, values, valuesFiles } = addon;
  if ((chart === undefined) === (manifests.length === 0)) {
    const has = chart ? "both a chart and" : "neither a chart nor";
    yield {
      key: at,
      message: `the add-on ${name} has ${has} manifests`,
      remedy: "Give exactly one of them.",
    };
    return;
  }
  const given = {
    repo: addon.repo !== undefined,
    version: addon.version !== undefined,
    namespace: addon.namespace !== undefined,
    values: Object.keys(values).length > 0,
    valuesFiles: valuesFiles.length > 0,
  };
  const unused = (key: string, source: string): Problem => ({
    key: `${at}.${key}`,
    message: `has no effect on ${source}`,
    remedy: "Take it out.",
  });
  if (!chart) {
    for (const [key, isGiven] of Object.entries(given)) if (isGiven) yield unused(key, "manifests");
    return;
  }
  // A remote chart needs a version, because a new release of it would otherwise change the cluster with no edit.
  const needs = { repo: !chart.includes("/"), version: !isLocalChart(chart) };
  for (const key of ["repo", "version"] as const) {
    if (given[key] && !needs[key]) yield unused(key, chart);
    if (needs[key] && !given[key]) {
      const remedy = "Add it, or keep the chart in the project and give its path, such as addons/my-chart.";
      yield { key: at, message: `the chart ${chart} needs a ${key}`, remedy };
    }
  }
}

export function* checkCloudProvider({ cloudProvider, bootstrap, overrides }: Spec): Generator<Problem> {
  if (!cloudProvider) return;
  if (bootstrap === "none") yield needsKubernetes("cloudProvider");
  if (cloudProvider.insecure && cloudProvider.caCertificate) {
    const message = "turns off the check that caCertificate is for";
    yield { key: "cluster.cloudProvider.insecure", message, remedy: "Take one of them out." };
  }
  if (!cloudProvider.csi && cloudProvider.storagePolicy) {
    const message = "has no effect with csi: false";
    yield { key: "cluster.cloudProvider.storagePolicy", message, remedy: "Take it out." };
  }
  for (const [name, override] of Object.entries(overrides)) {
    if (!override.providerID && !overridesAddresses(override)) continue;
    yield {
      key: `cluster.overrides.${name}`,
      message: "sets a provider id or addresses, which are the cloud provider's",
      remedy: "Take them out, or cloudProvider.",
    };
  }
}

export function* checkLoadBalancer({ loadBalancer, bootstrap, kubeProxy }: Spec): Generator<Problem> {
  if (!loadBalancer) return;
  const key = "cluster.loadBalancer";
  if (bootstrap === "none") yield needsKubernetes("loadBalancer");
  if (loadBalancer.addresses.length === 0)
    yield { key: `${key}.addresses`, message: "is empty", remedy: "List some, or take loadBalancer out." };
  if (kubeProxy.mode === "ipvs" && section(kubeProxy, "ipvs").strictARP !== true) {
    const message =
      "needs strictARP with kube-proxy's mode ipvs, or every node would answer for its addresses";
    yield { key, message, remedy: "Set kubeProxy.ipvs.strictARP to true." };
  }
}

export function* checkMetrics({ metrics, bootstrap }: Spec): Generator<Problem> {
  if (metrics && bootstrap === "none") yield needsKubernetes("metrics");
}

export function* checkNetworkPolicy(spec: Spec, keys: ClusterKeys): Generator<Problem> {
  if (!keys.networkPolicy || spec.networkPolicy) return;
  const remedy = "Take it out, and use a pod network that enforces policies, such as Cilium or Calico.";
  yield spec.bootstrap === "none"
    ? needsKubernetes("networkPolicy")
    : { key: "cluster.networkPolicy", message: "has no effect with podNetwork: none", remedy };
}

export function needsKubernetes(key: string): Problem {
  const remedy = "Take it out, or use bootstrap: kubeadm.";
  return { key: `cluster.${key}`, message: "needs Kubernetes, and bootstrap is none", remedy };
}
