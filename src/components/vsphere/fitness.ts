/** What a template must be for the place and the use that it is cloned for. */
import type { Pool } from "../../model/environment.js";
import type { Problem } from "../../model/errors.js";
import type { Template } from "../../state/machine.js";

/** The CSI driver attaches no volume to an older VM. */
export const CSI_HARDWARE_VERSION = 15;

/** The version to raise a clone to. vCenter can't lower one, so it is left alone where it is not known. */
export function raisedHardwareVersion({ hardwareVersion }: Template, hasCsi: boolean): number | undefined {
  return hasCsi && hardwareVersion && hardwareVersion < CSI_HARDWARE_VERSION
    ? CSI_HARDWARE_VERSION
    : undefined;
}

function lacksParavirtual({ scsiType }: Template): boolean {
  return scsiType !== undefined && scsiType !== "pvscsi";
}

/** Why no VM can be cloned from it. `key` names the template. */
export function templateProblems(template: Template, pool: Pool, hasCsi: boolean, key: string): Problem[] {
  const problems: Problem[] = [];
  if (template.isLibraryTemplate && pool.datastoreCluster) {
    problems.push({
      key,
      message: `vCenter does not clone a content library's VM template to a datastore cluster, which the pool ${pool.name} has`,
      remedy: "Give the pool a `datastore`, or use an OVF item or a template of the inventory.",
    });
  }
  if (hasCsi && lacksParavirtual(template)) {
    problems.push({
      key,
      message: `the CSI driver needs a paravirtual SCSI controller, and this template has ${template.scsiType}`,
      remedy:
        "Change the controller in the template and see that it boots, or set cloudProvider.csi to false.",
    });
  }
  return problems;
}

/** `machine` is a living VM's own settings. */
export function takesNoVolumes(machine: Template): boolean {
  return lacksParavirtual(machine) || raisedHardwareVersion(machine, true) !== undefined;
}

const PREFER_GUESTINFO = [
  "#cloud-config",
  "users: []",
  "bootcmd:",
  "  - |",
  "    echo 'datasource_list: [VMware, None]' >/etc/cloud/cloud.cfg.d/99-zz-drover-datasource.cfg",
  "    cloud-init clean --logs --reboot",
  "",
].join("\n");

/**
 * On Ubuntu's cloud OVA, cloud-init before 25.1 reads the vApp data and never guestinfo. So that data has it start over with
 * guestinfo. A later cloud-init ignores it. Other templates may not declare the property, and can't be given it.
 */
export function vappOf({
  needsCdrom,
  guestId,
}: Template): { properties: Record<string, string> } | undefined {
  return needsCdrom && guestId?.startsWith("ubuntu")
    ? { properties: { "user-data": btoa(PREFER_GUESTINFO) } }
    : undefined;
}
