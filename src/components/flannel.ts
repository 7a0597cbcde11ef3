import * as k8s from "@pulumi/kubernetes";
import type * as pulumi from "@pulumi/pulumi";
import { flannelConfig, flannelPods } from "../render/flannel.js";
import { serverUrl } from "../render/kubeadm.js";
import type { Context } from "./context.js";

/** The pod network. It lives in kube-system, where privileged pods are already allowed. */
export function createFlannel(context: Context, provider: k8s.Provider): pulumi.CustomResource[] {
  const { spec, parent, lifetime, transform } = context;
  const name = context.nameOf("flannel");
  const opts: pulumi.CustomResourceOptions = { parent, provider, deletedWith: lifetime };
  const metadata = { name: "flannel", namespace: "kube-system" };
  // The provider's own wait would hang on any dead node. The members command waits for a new cluster.
  const unawaited = { ...metadata, annotations: { "pulumi.com/skipAwait": "true" } };
  const rules = [
    { apiGroups: [""], resources: ["nodes"], verbs: ["get", "list", "watch"] },
    { apiGroups: [""], resources: ["nodes/status"], verbs: ["patch"] },
    { apiGroups: [""], resources: ["pods"], verbs: ["get"] },
  ];
  const needed = [
    new k8s.core.v1.ServiceAccount(name, { metadata: unawaited }, opts),
    new k8s.core.v1.ConfigMap(name, { metadata, data: flannelConfig(spec) }, opts),
    new k8s.rbac.v1.ClusterRole(name, { metadata: { name: metadata.name }, rules }, opts),
    new k8s.rbac.v1.ClusterRoleBinding(
      name,
      {
        metadata: { name: metadata.name },
        roleRef: { apiGroup: "rbac.authorization.k8s.io", kind: "ClusterRole", name: metadata.name },
        subjects: [{ kind: "ServiceAccount", ...metadata }],
      },
      opts,
    ),
  ];
  const args: k8s.apps.v1.DaemonSetArgs = {
    metadata: unawaited,
    spec: flannelPods(spec, serverUrl(spec, context.plan.roster)),
  };
  const options = { ...opts, dependsOn: needed };
  transform.flannel?.(args, options);
  return [...needed, new k8s.apps.v1.DaemonSet(name, args, options)];
}
