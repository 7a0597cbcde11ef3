import type * as k8s from "@pulumi/kubernetes";
import { DaemonSet } from "@pulumi/kubernetes/apps/v1/daemonSet.js";
import { ConfigMap } from "@pulumi/kubernetes/core/v1/configMap.js";
import { ServiceAccount } from "@pulumi/kubernetes/core/v1/serviceAccount.js";
import { ClusterRole } from "@pulumi/kubernetes/rbac/v1/clusterRole.js";
import { ClusterRoleBinding } from "@pulumi/kubernetes/rbac/v1/clusterRoleBinding.js";
import type * as pulumi from "@pulumi/pulumi";
import { flannelConfig, flannelPods } from "../render/flannel.js";
import { serverUrl } from "../render/kubeadm.js";
import type { Context } from "./context.js";
import { forcedIfInherited } from "./objects.js";
import { untraced } from "./untraced.js";

/** The pod network. It lives in kube-system, where privileged pods are already allowed. */
export function createFlannel(context: Context, provider: k8s.Provider): pulumi.CustomResource[] {
  const { spec, parent, lifetime, transform } = context;
  const name = context.nameOf("flannel");
  const opts: pulumi.CustomResourceOptions = { parent, provider, deletedWith: lifetime };
  const account = { name: "flannel", namespace: "kube-system" };
  const annotations = forcedIfInherited(context);
  const clusterWide = { name: account.name, ...(Object.keys(annotations).length > 0 && { annotations }) };
  const metadata = { ...account, ...clusterWide };
  // The provider's own wait would hang on any dead node. The members command waits for a new cluster.
  const unawaited = { ...metadata, annotations: { ...annotations, "pulumi.com/skipAwait": "true" } };
  const rules = [
    { apiGroups: [""], resources: ["nodes"], verbs: ["get", "list", "watch"] },
    { apiGroups: [""], resources: ["nodes/status"], verbs: ["patch"] },
    { apiGroups: [""], resources: ["pods"], verbs: ["get"] },
  ];
  const needed = untraced(() => [
    new ServiceAccount(name, { metadata: unawaited }, opts),
    new ConfigMap(name, { metadata, data: flannelConfig(spec) }, opts),
    new ClusterRole(name, { metadata: clusterWide, rules }, opts),
    new ClusterRoleBinding(
      name,
      {
        metadata: clusterWide,
        roleRef: { apiGroup: "rbac.authorization.k8s.io", kind: "ClusterRole", name: metadata.name },
        subjects: [{ kind: "ServiceAccount", ...account }],
      },
      opts,
    ),
  ]);
  const args: k8s.apps.v1.DaemonSetArgs = {
    metadata: unawaited,
    spec: flannelPods(spec, serverUrl(spec, context.plan.roster)),
  };
  const options = { ...opts, dependsOn: needed };
  transform.flannel?.(args, options);
  return [...needed, untraced(() => new DaemonSet(name, args, options))];
}
