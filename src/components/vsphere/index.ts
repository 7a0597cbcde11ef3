export { createAntiAffinityRules, createRuleReleases, type RulesArgs } from "./anti-affinity.js";
export { CSI_HARDWARE_VERSION, takesNoVolumes } from "./fitness.js";
export { checkMachine, createMachine, type MachineArgs, retireMachine } from "./machine.js";
export { PLUGIN_VERSION } from "./plugin-version.js";
export { Provider, type ProviderArgs } from "./provider.js";
export {
  Rule,
  type RuleArgs,
  type Transform,
  VirtualMachine,
  type VirtualMachineArgs,
} from "./resources.js";
export { Site } from "./site.js";
export { findUnlisted, retaggingOf } from "./tags.js";
