/** Why a new VM may not have answered on SSH. */

/** `seen` are the addresses that vCenter has from the VM's tools, if it could be asked. `said` is ssh's last error. */
export function explainSilence(address: string, seen: string[] | undefined, said: string): string[] {
  const consoleAdvice = "Open its console in vCenter, or try the template with `drover doctor --template`.";
  return [
    whatVCenterSees(address, seen),
    `Likely causes: ${causesOf(address, seen, said).join("; ")}.`,
    consoleAdvice,
  ];
}

function whatVCenterSees(address: string, seen: string[] | undefined): string {
  if (!seen) return "vCenter could not be asked about it.";
  if (seen.length === 0)
    return "vCenter has no address from its VMware Tools: they do not run, or it has none.";
  const other = seen.includes(address) ? "" : `, and not ${address}`;
  return `Its VMware Tools run, and tell vCenter that it has ${seen.join(", ")}${other}.`;
}

function causesOf(address: string, seen: string[] | undefined, said: string): string[] {
  const fips = "it is in FIPS mode, which needs ssh.keyType: ecdsa";
  const sshd = "its sshd_config does not include sshd_config.d";
  const cloudInit = "cloud-init is off, lacks the VMware datasource, or was not cleaned in the template";
  if (said.includes("Permission denied")) {
    return [
      "its clock is wrong, and it could not reach Vault to set it",
      fips,
      "its sshd has an AllowUsers or AllowGroups",
    ];
  }
  if (/Host key|host key type/.test(said)) return [sshd, cloudInit, fips, "another machine has its address"];
  if (said.includes("Connection refused")) return ["it has no sshd, or that does not start", fips];
  const network = "its port group, subnet or gateway is wrong, or a firewall drops port 22";
  if (seen?.includes(address)) return [network];
  if (seen?.length) return [cloudInit, "the template configures its card itself, as Debian's installer does"];
  return [
    "the template lacks open-vm-tools",
    "it does not boot with this firmware or controller",
    cloudInit,
    ...(seen ? [] : [network]),
  ];
}
