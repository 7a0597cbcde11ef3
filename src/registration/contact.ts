import { hostLabelOf, mastersOf, peerOf } from "../model/lookup.js";
import type { Roster } from "../model/roster.js";
import type { Spec } from "../model/spec.js";
import type { Contact } from "../model/steps.js";

/** The SSH principal of a cluster. Its nodes' names already make this pair unique at a site. */
export function principalOf({ name, domain }: { name: string; domain: string }): string {
  return `${hostLabelOf(name)}.${domain}`;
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
