import type { CommandArgs } from "@pulumi/command/local/command.js";
import type * as k8s from "@pulumi/kubernetes";
import type * as pulumi from "@pulumi/pulumi";
import { InputError } from "../model/errors.js";
import type { NodeRecord } from "../model/roster.js";
import type { RuleArgs, Transform, VirtualMachineArgs } from "./vsphere/index.js";

/** Edits a child's arguments and options in place, just before it is registered. */
export type NodeTransform<Args> = (args: Args, opts: pulumi.CustomResourceOptions, node: NodeRecord) => void;

export interface NodeTransforms {
  drain?: NodeTransform<CommandArgs>;
  vm?: NodeTransform<VirtualMachineArgs>;
  trust?: NodeTransform<CommandArgs>;
  registration?: NodeTransform<CommandArgs>;
}

export interface ClusterTransforms extends NodeTransforms {
  prepare?: Transform<CommandArgs>;
  members?: Transform<CommandArgs>;
  kubeconfig?: Transform<CommandArgs>;
  provider?: Transform<k8s.ProviderArgs>;
  antiAffinityRule?: Transform<RuleArgs>;
  /** Each add-on that is a chart. */
  release?: Transform<k8s.helm.v3.ReleaseArgs>;
  flannel?: Transform<k8s.apps.v1.DaemonSetArgs>;
}

const TRANSFORMED: Record<keyof ClusterTransforms, true> = {
  drain: true,
  vm: true,
  trust: true,
  registration: true,
  prepare: true,
  members: true,
  kubeconfig: true,
  provider: true,
  antiAffinityRule: true,
  release: true,
  flannel: true,
};

/** A transform that nothing calls would be ignored in silence, in a program that has no type checker. */
export function refuseUnknownTransforms(transform: ClusterTransforms = {}): void {
  const unknown = Object.keys(transform).filter((key) => !Object.hasOwn(TRANSFORMED, key));
  if (unknown.length === 0) return;
  const remedy = `Use one of ${Object.keys(TRANSFORMED).join(", ")}. A Node's labels and annotations are keys of its group, or of overrides.`;
  throw new InputError(
    unknown.map((key) => ({ key: `transform.${key}`, message: "names no resource of a cluster", remedy })),
  );
}
