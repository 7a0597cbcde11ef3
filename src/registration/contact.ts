import type { NodeRef, Roster } from "../model/roster.js";
import type { Spec } from "../model/spec.js";
import type { Contact, Peer } from "../model/steps.js";

export function peerOf({ name, fqdn, role, address }: Peer): Peer {
  return { name, fqdn, role, address };
}

/** The SSH principal of a cluster. Its nodes' names already make this pair unique at a site. */
export function principalOf({ name, domain }: { name: string; domain: string }): string {
  return `${name}.${domain}`;
}

export function mastersOf<T extends NodeRef>(nodes: T[]): T[] {
  return nodes.filter((node) => node.role === "master").sort((a, b) => a.serial - b.serial);
}

export function contactOf(spec: Spec, roster: Roster): Contact {
  return {
    principal: principalOf(roster.cluster.fixed),
    vault: spec.environment.vault,
    ssh: spec.environment.ssh,
    masters: mastersOf(roster.nodes).map(peerOf),
    drain: spec.drain,
    identity: roster.cluster.identity,
  };
}
