import { mastersOf, peerOf } from "../model/lookup.js";
import type { NodeWork } from "../model/work.js";
import type { Briefing } from "../registration/briefing.js";
import { contactOf } from "../registration/contact.js";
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
    restore,
  };
}
