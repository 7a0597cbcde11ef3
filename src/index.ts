export type { ClusterResources } from "./components/assemble.js";
export { Cluster, type ClusterArgs } from "./components/cluster.js";
export { Node, type NodeArgs } from "./components/node.js";
export type { ClusterTransforms, NodeTransform, NodeTransforms } from "./components/transforms.js";
export {
  Provider as VsphereProvider,
  type ProviderArgs as VsphereProviderArgs,
  Rule as AntiAffinityRule,
  type Transform,
  VirtualMachine,
  type VirtualMachineArgs,
} from "./components/vsphere/index.js";
export { loadStackFile, resolveSpec } from "./config/resolve.js";
export type { ClusterConfig, EnvironmentConfig } from "./model/config-types.js";
export { DroverError, InputError, OperationError, type Problem } from "./model/errors.js";
export type { ClusterOutputs, StackOutputs } from "./model/outputs.js";
export type { Action, Change, Plan, Risk } from "./model/plan.js";
export type { NodeRecord, Roster } from "./model/roster.js";
export type { Addon, CloudProvider, Spec } from "./model/spec.js";
export { planCluster } from "./plan/index.js";
export { parseRoster } from "./state/roster.js";
