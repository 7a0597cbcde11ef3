export const CLUSTER_TYPE = "drover:index:Cluster";
export const NODE_TYPE = "drover:index:Node";
export const LIFETIME_TYPE = "drover:index:Lifetime";
export const PROTECTION_TYPE = "drover:index:Protection";
export const COMMAND_TYPE = "command:local:Command";
export const MACHINE_TYPE = "vsphere:index/virtualMachine:VirtualMachine";
export const RULE_TYPE = "vsphere:index/computeClusterVmAntiAffinityRule:ComputeClusterVmAntiAffinityRule";
export const RELEASE_TYPE = "kubernetes:helm.sh/v3:Release";

/** The resource name of the one Cluster in drover's own program. Among several, the CLI works on it unless told otherwise. */
export const DEFAULT_NAME = "cluster";

/** A child's resource name. Only further clusters of a program need a prefix to stay apart. */
export function childName(cluster: string, child: string): string {
  return cluster === DEFAULT_NAME ? child : `${cluster}-${child}`;
}

/** Begins the name of each object and release of an add-on. */
export const ADDON_PREFIX = "addon-";

/** Set by the CLI: the path of a file to which each Cluster adds its plan or its refusal. */
export const VERDICT_FILE = "DROVER_VERDICT_FILE";

/** Set by the CLI: the SSH principal of the cluster that its other variables are meant for. */
export const CHOSEN_CLUSTER = "DROVER_CHOSEN_CLUSTER";

/** Set by `scale` and `remove`: the groups whose `count` applies again, whatever they were autoscaled to. */
export const RECOUNT = "DROVER_RECOUNT";

/** Set for a run that was reviewed: the digest that the add-ons' files had then. */
export const REVIEWED_FILES = "DROVER_REVIEWED_FILES";

/** Set for a run that was reviewed: the path of a list of the changes to nodes that the review showed. */
export const REVIEWED_CHANGES = "DROVER_REVIEWED_CHANGES";

/** Set for a run that leaves the add-ons as they are: the path of a list of their resources. */
export const HELD_ADDONS = "DROVER_HELD_ADDONS";

/** The command that is in the state once an add-on's pod network has made every node Ready. */
export const NETWORK_READY = "pod-network";

/** Ends the name of each command that stops a destroy while a volume is attached. */
export const VOLUME_GUARD = "volume-guard";

/** Begins the name of each command whose replacement has the engine delete an anti-affinity rule. */
export const RULE_RELEASE = "release-rule-";

/** The key of a VM's `extraConfig` that says what it was cloned with, as JSON. */
export const BOOT_KEY = "drover.boot";

/** Parts a VM's resource name from the suffix that it bears if its predecessor vanished. */
export const SUCCESSOR = "~";

/** Set for a preview whose caller will refresh the VMs that have vanished. */
export const SEEK_VANISHED = "DROVER_SEEK_VANISHED";

/** What each of a node's commands has after the node's own resource name. */
export const COMMAND_SUFFIX = { drain: "-drain", trust: "-trust", registration: "-join" } as const;

/** What a warning about a chart starts with. It comes too late for the plan, so the CLI takes it from the engine's events. */
export const CHART_WARNING = "The chart ";
