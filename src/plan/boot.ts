import { groupOf, networkOf, overrideOf, type Placed, poolOf, templateOf } from "../model/lookup.js";
import type { Boot } from "../model/roster.js";
import type { Spec } from "../model/spec.js";
import { differingKeys, digest, inUse } from "./fingerprint.js";

/** The "on roll" settings that the node's VM would get if it were cloned today. */
export function bootOf(spec: Spec, node: Placed, templates: Record<string, string> = {}): Boot {
  const { environment } = spec;
  const group = groupOf(spec, node);
  const pool = poolOf(spec, node);
  const override = overrideOf(spec, node);
  const template = templateOf(spec, node);
  return inUse({
    template,
    templateId: Object.hasOwn(templates, template) && templates[template],
    contentLibrary: environment.contentLibrary,
    linkedClone: environment.linkedClone && "true",
    datacenter: environment.datacenter,
    poolType: pool.type,
    resourcePool: pool.resourcePool,
    datastore: pool.datastore,
    datastoreCluster: pool.datastoreCluster,
    network: networkOf(spec, node),
    gateway: environment.network.gateway,
    dnsServers: environment.network.dnsServers.join(", "),
    domains: environment.network.domains.join(", "),
    extraDisks: group.extraDisksGiB.map((size) => `${size}Gi`).join(", "),
    extraNetworks: group.extraNetworks.map(({ name }) => name).join(", "),
    cloudInit: digest(group.cloudInit),
    "ssh.user": environment.ssh.user,
    providerID: override.providerID,
    podCIDR: override.podCIDR,
  });
}

/** A template's id counts only where both sides know it, and the name has not already told them apart. */
export function keysBehind(recorded: Boot, today: Boot): string[] {
  const comparable = recorded.templateId && today.templateId && recorded.template === today.template;
  return differingKeys(recorded, today).filter((key) => key !== "templateId" || comparable);
}
