// Gives a bare API server what kubeadm and the kubelets would, so that a look at it finds nothing to mend. No pod runs.
import type { KubeConfig } from "@kubernetes/client-node";
import { KubeClient } from "../../src/clients/kubernetes/client.js";
import { routeIn } from "../../src/clients/kubernetes/entries.js";
import { BUILTINS } from "../../src/registration/builtin-objects.js";

export const ROLE_LABEL = { "node-role.kubernetes.io/worker": "" };

/** The least that the API takes for an object in that folder. */
export function bodyFor(folder: string, name: string) {
  const labels = { "k8s-app": name.replace(":", "-") };
  const template = { metadata: { labels }, spec: { containers: [{ name: "c", image: "none" }] } };
  const workload = { selector: { matchLabels: labels }, template };
  const fields = {
    deployments: { spec: { ...workload, replicas: 0 } },
    daemonsets: { spec: workload },
    services: { spec: { ports: [{ port: 53 }] } },
    clusterrolebindings: { roleRef: { kind: "ClusterRole", name: "none" } },
  };
  return { metadata: { name }, ...fields[folder.split("/").at(-1) ?? ""] };
}

export async function furnish(config: KubeConfig, nodes: string[]) {
  const api = new KubeClient(await routeIn(config.exportConfig()));
  for (const path of Object.values(BUILTINS).flatMap((each) => [
    each.workload,
    ...each.overwritten,
    ...each.others,
  ])) {
    const [, folder = "", name = ""] = /^(.*)\/(.*)$/.exec(path) ?? [];
    await api.send("POST", folder, bodyFor(folder, name));
  }
  const status = { conditions: [{ type: "Ready", status: "True" }] };
  for (const name of nodes)
    await api.send("POST", "/api/v1/nodes", { metadata: { name, labels: ROLE_LABEL }, status });
  return api;
}
