import type { CommandArgs } from "@pulumi/command/local/command.js";
import type * as k8s from "@pulumi/kubernetes";
import type * as pulumi from "@pulumi/pulumi";
import type { NodeRecord } from "../model/roster.js";
import type { RuleArgs, Transform, VirtualMachineArgs } from "./vsphere/index.js";

/** Edits a child's arguments and options in place, just before it is registered. */
export type NodeTransform<Args> = (args: Args, opts: pulumi.CustomResourceOptions, node: NodeRecord) => void;

export interface NodeTransforms {
  drain?: NodeTransform<CommandArgs>;
  vm?: NodeTransform<VirtualMachineArgs>;
  trust?: NodeTransform<CommandArgs>;
  registration?: NodeTransform<CommandArgs>;
  patch?: NodeTransform<k8s.core.v1.NodePatchArgs>;
}

export interface ClusterTransforms extends NodeTransforms {
  members?: Transform<CommandArgs>;
  kubeconfig?: Transform<CommandArgs>;
  provider?: Transform<k8s.ProviderArgs>;
  antiAffinityRule?: Transform<RuleArgs>;
  /** Each add-on that is a chart. */
  release?: Transform<k8s.helm.v3.ReleaseArgs>;
  flannel?: Transform<k8s.apps.v1.DaemonSetArgs>;
}
