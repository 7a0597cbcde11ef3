import * as pulumi from "@pulumi/pulumi";
import type { Roster } from "../model/roster.js";
import type { RegistrationOutput } from "../model/steps.js";
import { serverUrl } from "../render/kubeadm.js";
import { type DnsRecord, dnsRecords, fqdns, inventory, knownHosts } from "../render/outputs.js";
import type { ClusterResources } from "./assemble.js";
import type { Survey } from "./survey.js";

/** The outputs of a stack that runs drover's own program. */
export interface ClusterOutputs {
  name: string;
  /** How many there are. */
  nodes: number;
  /** FQDNs, in index order. */
  masters: string[];
  workers: string[];
  /** The API server's URL. */
  endpoint: string;
  /** A secret, and absent with `bootstrap: none`. It resolves once every node is Ready and the add-ons are applied. */
  kubeconfig: string | undefined;
  knownHosts: string;
  dnsRecords: DnsRecord[];
  inventory: string;
  roster: Roster;
}

export type Pending<Values> = { [Key in keyof Values]: pulumi.Input<Values[Key]> };

export function outputsOf(
  { spec, plan: { roster }, authorities }: Survey,
  resources: ClusterResources,
): Pending<ClusterOutputs> {
  const { kubeconfig, members, addons, masters } = resources;
  const firstMaster = roster.cluster.identity ? undefined : masters[0]?.registration;
  return {
    name: spec.name,
    nodes: roster.nodes.length,
    masters: fqdns(roster, "master"),
    workers: fqdns(roster, "worker"),
    endpoint: serverUrl(spec, roster),
    kubeconfig:
      kubeconfig &&
      pulumi.all([kubeconfig.stdout, members?.id, addons.map(({ id }) => id)]).apply(([text]) => text),
    knownHosts: knownHosts(spec.environment.domain, authorities.host),
    dnsRecords: dnsRecords(spec, roster),
    inventory: inventory(spec, roster),
    roster:
      firstMaster?.stdout.apply((text) => {
        const { identity }: RegistrationOutput = JSON.parse(text);
        return { ...roster, cluster: { ...roster.cluster, identity } };
      }) ?? roster,
  };
}
