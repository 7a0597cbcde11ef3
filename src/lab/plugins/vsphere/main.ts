// A stand-in for pulumi-vsphere and the vCenter behind it. Its records live in the folder
// DROVER_LAB_VCENTER. With DROVER_LAB_BOOT=1 each VM is also a guest of the lab.
import type { ResourceType } from "../plugin.js";
import { serve } from "../server.js";
import { invoke } from "./lookups.js";
import { Machines } from "./machine.js";
import { Rules } from "./rule.js";
import { VCenter } from "./vcenter.js";

const folder = process.env.DROVER_LAB_VCENTER;
if (!folder) {
  console.error("This is the lab's stand-in for the vsphere plugin, and DROVER_LAB_VCENTER is not set.");
  console.error("Run the command through `drover lab exec`, or take the lab's folder off PATH.");
  process.exit(2);
}

const vcenter = new VCenter(folder);
const types: Record<string, ResourceType> = {
  "vsphere:index/virtualMachine:VirtualMachine": new Machines(vcenter, process.env.DROVER_LAB_BOOT === "1"),
  "vsphere:index/computeClusterVmAntiAffinityRule:ComputeClusterVmAntiAffinityRule": new Rules(vcenter),
};

serve({
  version: "4.17.0",
  resource: (type) => types[type],
  invoke: (token, args) => invoke(vcenter, token, args),
  // Pulumi's Terraform bridge deletes a resource that has an explicit name before it makes the replacement.
  deletesFirst: true,
});
