import * as pulumi from "@pulumi/pulumi";
import type { StackOutputs } from "../model/outputs.js";
import type { RegistrationOutput } from "../model/steps.js";
import { serverUrl } from "../render/kubeadm.js";
import { dnsRecords, fqdns, inventory, knownHosts } from "../render/outputs.js";
import { packRoster } from "../state/roster-text.js";
import type { ClusterResources } from "./assemble.js";
import { isReplay } from "./operation.js";
import type { Survey } from "./survey.js";

export type Pending<Values> = { [Key in keyof Values]: pulumi.Input<Values[Key]> };

export function outputsOf(
  { spec, plan: { roster }, authorities }: Survey,
  resources: ClusterResources,
): Pending<StackOutputs> {
  const { kubeconfig, members, addons, masters } = resources;
  const firstMaster = roster.cluster.identity || isReplay() ? undefined : masters[0]?.registration;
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
        return packRoster({ ...roster, cluster: { ...roster.cluster, identity } });
      }) ?? packRoster(roster),
  };
}
