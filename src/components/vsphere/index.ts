export { createAntiAffinityRules, type RulesArgs } from "./anti-affinity.js";
export { checkMachine, createMachine, type MachineArgs, retireMachine } from "./machine.js";
export { PLUGIN_VERSION, Provider, type ProviderArgs } from "./provider.js";
export {
  MACHINE_TYPE,
  RULE_TYPE,
  Rule,
  type RuleArgs,
  type Transform,
  VirtualMachine,
  type VirtualMachineArgs,
} from "./resources.js";
export { Site } from "./site.js";
export { type MachineState, machineStateOf } from "./state.js";
export { findUnlisted, NOTHING_UNLISTED, retaggingOf, type Unlisted } from "./tags.js";
export type { Template } from "./template.js";
