import type { DnsRecord } from "../model/outputs.js";
import type { NodeRecord, Roster } from "../model/roster.js";
import type { Role, Spec } from "../model/spec.js";
import { lines } from "./files.js";

export function fqdns(roster: Roster, role: Role): string[] {
  return roster.nodes.filter((node) => node.role === role).map((node) => node.fqdn);
}

/** By domain, so that it need not be handed out again when nodes come and go. */
export function knownHosts(domain: string, hostAuthorities: string[]): string {
  return lines(...hostAuthorities.map((key) => `@cert-authority *.${domain} ${key.trim()}`));
}

export function dnsRecords(spec: Spec, roster: Roster): DnsRecord[] {
  const records = roster.nodes.map(({ fqdn, address }): DnsRecord => ({ name: fqdn, type: "A", address }));
  if (!spec.endpoint || !spec.endpointName) return records;
  return [...records, { name: spec.endpointName, type: "A", address: spec.endpoint }];
}

/** An Ansible inventory in INI, with Kubespray's groups. */
export function inventory(spec: Spec, roster: Roster): string {
  const masters = roster.nodes.filter((node) => node.role === "master");
  const workers = roster.nodes.filter((node) => node.role === "worker");
  const group = (name: string, nodes: NodeRecord[]): string[] => [
    "",
    `[${name}]`,
    ...nodes.map((node) => node.name),
  ];
  return lines(
    "[all]",
    ...roster.nodes.map(
      ({ name, fqdn, address }) =>
        `${name} ansible_host=${address} ip=${address} ansible_ssh_extra_args="-o HostKeyAlias=${fqdn}"`,
    ),
    ...group("kube_control_plane", masters),
    ...group("etcd", masters),
    ...group("kube_node", workers.length > 0 ? workers : masters),
    "",
    "[k8s_cluster:children]",
    "kube_control_plane",
    "kube_node",
    "",
    // `all` would include the operator's own machine, where Ansible would then use sudo whatever a task says.
    "[k8s_cluster:vars]",
    `ansible_user=${spec.environment.ssh.user}`,
    "ansible_become=true",
  );
}
