import { outlastingElection } from "../clients/vault/connection.js";
import { digestOf } from "../model/digest.js";
import { mastersOf, peerOf } from "../model/lookup.js";
import { identityOf } from "../model/objects.js";
import type { Role } from "../model/spec.js";
import type { NodeWork } from "../model/work.js";
import type { Briefing } from "../registration/briefing.js";
import { contactOf } from "../registration/contact.js";
import { FLANNEL_OBJECTS, isTunnelled } from "../render/flannel.js";
import { NETWORK_READY } from "../state/names.js";
import { hostKeysOf } from "../state/previous.js";
import type { Survey } from "./survey.js";

/** Whether a Node can be Ready in this run before the add-ons have been applied. */
function hasPodNetwork({ spec, previous }: Survey, nameOf: (child: string) => string): boolean {
  if (spec.podNetwork === "flannel") return true;
  // flannel is deleted last of all, so it serves the run that takes it out.
  const running = [NETWORK_READY, "flannel"].some((name) => previous.children.has(nameOf(name)));
  return running && spec.addons.some(({ podNetwork }) => podNetwork);
}

/** Whether this run edits flannel, or makes one of its objects again. */
function writesFlannel({ spec, previous, plan }: Survey): boolean {
  const isEdited = [previous.spec, previous.applied].some(
    (last) =>
      last && (digestOf(last.flannel) !== digestOf(spec.flannel) || isTunnelled(last) !== isTunnelled(spec)),
  );
  const gone = new Set(plan.goneObjects?.map(({ urn }) => urn));
  const present = previous.objects.filter(
    ({ urn, object }) => object.metadata.name === "flannel" && !gone.has(urn),
  );
  return spec.podNetwork === "flannel" && (isEdited || present.length < FLANNEL_OBJECTS);
}

/** The same, for an add-on that is the pod network. Any object that is gone may be one of its own. */
function writesNetworkAddon({ spec, previous, plan, addons }: Survey): boolean {
  const names = spec.addons.flatMap(({ name, podNetwork }) => (podNetwork ? [name] : []));
  const objects = addons.flatMap(({ name, objects }) => (names.includes(name) ? objects : []));
  return (
    names.some((name) => plan.goneObjects || plan.edits.some(({ key }) => key.endsWith(`addons.${name}`))) ||
    objects.some((object) => !previous.addons.objects.has(identityOf(object)))
  );
}

/** flannel is applied after the masters, and add-ons after all nodes. */
function beforeNetworkEdit(survey: Survey): Role[] {
  if (writesNetworkAddon(survey)) return ["master", "worker"];
  return writesFlannel(survey) ? ["master"] : [];
}

/** What this run's commands are told. `restore` is the path of the backup that it restores. */
export function briefingOf(survey: Survey, nameOf: (child: string) => string, restore?: string): Briefing {
  const { spec, previous, plan, machines } = survey;
  const { roster, leaving, work } = plan;
  const contact = contactOf(spec, roster);
  const nodesWith = (test: (each: NodeWork) => boolean): string[] =>
    work.filter(test).map(({ node }) => node);
  const mayInitialise = restore !== undefined || roster.cluster.identity === undefined;
  // After a restore that was cut off, every master has a new VM and is yet to be registered.
  const isRebuilding = mastersOf(roster.nodes).every(
    ({ name }) => previous.nodes.get(name)?.stage !== "member",
  );
  return {
    contact: {
      ...contact,
      // Vault has just answered the program.
      vault: outlastingElection(contact.vault),
      masters: [...contact.masters, ...mastersOf(leaving).map(peerOf)],
      hostKeys: hostKeysOf(previous),
      dataId: previous.dataId,
      leaving: nodesWith(({ vm }) => vm === "delete" || vm === "replace"),
      mayLoseVolumes: nodesWith(({ mayLoseVolumes }) => mayLoseVolumes),
      abandoned: roster.cluster.abandoned.map(({ name }) => name),
    },
    // No step needs these parts, and they may hold the user's secrets.
    spec: {
      ...spec,
      groups: spec.groups.map((group) => ({ ...group, cloudInit: {} })),
      addons: [],
      cloudProvider: spec.cloudProvider && { ...spec.cloudProvider, user: "", password: "" },
    },
    roster,
    leaving,
    work,
    uncloneable: nodesWith(({ node }) => machines.has(node) && !machines.get(node)?.needs.template),
    newcomers: nodesWith(({ node }) => isRebuilding || previous.nodes.get(node)?.furthest !== "member"),
    firstMaster: mayInitialise ? contact.masters[0]?.name : undefined,
    settled: previous.settled,
    formerKubeProxy: previous.spec?.kubeProxy ?? {},
    hasPodNetwork: hasPodNetwork(survey, nameOf),
    beforeNetworkEdit: beforeNetworkEdit(survey),
    restore,
  };
}
