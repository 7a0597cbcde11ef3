import type { Role, Spec } from "./spec.js";

/** A command that a node needs, and the package that has it for apt, dnf and Photon's tdnf. */
export interface Package {
  command: string;
  apt: string;
  dnf: string;
  tdnf: string;
}

function inPackage(command: string, apt = command, dnf = apt, tdnf = dnf): Package {
  return { command, apt, dnf, tdnf };
}

/** What drover installs for Kubernetes, where the template lacks it. */
export function kubernetesPackages({ endpoint, backups }: Spec, role: Role, version: string): Package[] {
  return [
    inPackage("iptables", "iptables", "iptables-nft", "iptables"),
    inPackage("ip", "iproute2", "iproute", "iproute2"),
    inPackage("openssl"),
    inPackage("tar"),
    // Later versions of kubeadm no longer ask for it.
    ...(version.startsWith("1.31.") ? [inPackage("conntrack", "conntrack", "conntrack-tools")] : []),
    ...(role === "master" && endpoint ? [inPackage("keepalived")] : []),
    ...(role === "master" && backups ? [inPackage("age")] : []),
  ];
}
