import { randomBytes } from "node:crypto";
import * as pulumi from "@pulumi/pulumi";
import type { Contact } from "../model/steps.js";
import { type Briefing, writeBriefing } from "../registration/briefing.js";
import { contactOf, mastersOf, peerOf } from "../registration/contact.js";
import { derive } from "../render/first-contact.js";
import { childName, LIFETIME_TYPE, PROTECTION_TYPE } from "../state/names.js";
import { hasPodNetwork } from "./addons.js";
import { type Turns, turnsOf } from "./order.js";
import { hostKeysOf } from "./previous.js";
import type { Survey } from "./survey.js";
import type { ClusterTransforms } from "./transforms.js";
import { writingTemporary } from "./verdict.js";
import { doomedOf, expendableOf } from "./volumes.js";

/**
 * Goes only when the whole cluster does. What is `deletedWith` it is then dropped without a call, so a
 * destroy needs neither Vault nor nodes. It also notes which run last got as far as its deletes.
 */
export class Lifetime extends pulumi.ComponentResource {
  #finish?: (outputs: pulumi.Inputs) => void;

  constructor(name: string, opts: pulumi.ComponentResourceOptions) {
    super(LIFETIME_TYPE, name, {}, opts);
    this.registerOutputs(
      new Promise<pulumi.Inputs>((resolve) => {
        this.#finish = resolve;
      }),
    );
  }

  noteFinished(run: number | undefined): void {
    this.#finish?.({ finished: run });
  }
}

/**
 * With `protect` it depends on all the rest, so even a destroy that skips its preview stops here. Without, it
 * stays, as the engine would not delete it, and goes last, so that a destroy which a guard refuses drops nothing.
 */
export class Protection extends pulumi.ComponentResource {
  constructor(nameOf: Context["nameOf"], opts: pulumi.ComponentResourceOptions) {
    super(PROTECTION_TYPE, nameOf("protection"), {}, opts);
  }
}

/** What the resources of one cluster share in one run. */
export interface Context extends Survey {
  parent: pulumi.Resource;
  /** The resource name of one of the cluster's children. */
  nameOf(child: string): string;
  transform: ClusterTransforms;
  lifetime: Lifetime;
  /** The stack's one lasting secret, from which first-contact keys are derived. */
  secret: pulumi.Output<string>;
  /** Names the briefing, and resolves once that is written. */
  run: pulumi.Output<string>;
  briefing: Briefing;
  contact: Contact;
  storedContact: string;
  clones: Turns;
  joins: Turns;
}

export interface ContextArgs {
  name: string;
  parent: pulumi.Resource;
  transform?: ClusterTransforms;
  restore?: string;
}

export function createContext(
  survey: Survey,
  { name, parent, transform = {}, restore }: ContextArgs,
): Context {
  const nameOf = (child: string): string => childName(name, child);
  const { spec, plan } = survey;
  const deletedWith = spec.protect ? undefined : new Protection(nameOf, { parent });
  const lifetime = new Lifetime(nameOf("lifetime"), { parent, deletedWith });
  const input = pulumi.secret(randomBytes(32).toString("hex"));
  const stash = new pulumi.Stash(nameOf("secret"), { input }, { parent, ignoreChanges: ["input"] });
  const secret = stash.output as pulumi.Output<string>;
  const briefing = briefingOf(survey, { restore, hasPodNetwork: hasPodNetwork(survey, nameOf) });
  const run = pulumi.unsecret(
    secret.apply((value) => {
      const id = derive(value, "briefing", 8).toString("hex");
      if (!pulumi.runtime.isDryRun()) writingTemporary(() => writeBriefing(id, briefing));
      return id;
    }),
  );
  const contact = contactOf(spec, plan.roster);
  return {
    ...survey,
    parent,
    nameOf,
    transform,
    lifetime,
    secret,
    run,
    briefing,
    contact,
    storedContact: JSON.stringify(contact),
    clones: turnsOf(spec.parallelism),
    joins: turnsOf(spec.parallelism),
  };
}

function briefingOf(
  survey: Survey,
  { restore, hasPodNetwork }: Pick<Briefing, "restore" | "hasPodNetwork">,
): Briefing {
  const { spec, previous, plan, machines, resized } = survey;
  const { roster, departing } = plan;
  const contact = contactOf(spec, roster);
  const names = roster.nodes.map(({ name }) => name);
  const mayFound = restore !== undefined || roster.cluster.identity === undefined;
  return {
    contact: {
      ...contact,
      masters: [...contact.masters, ...mastersOf(departing).map(peerOf)],
      hostKeys: hostKeysOf(previous),
      dataId: previous.dataId,
      doomed: doomedOf(survey),
      expendable: expendableOf(survey),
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
    departing,
    resized: [...resized],
    unborn: names.filter((name) => !previous.nodes.has(name)),
    machineless: names.filter((name) => previous.nodes.has(name) && !previous.nodes.get(name)?.machine),
    uncloneable: names.filter((name) => !machines.get(name)?.needs.template),
    founder: mayFound ? contact.masters[0]?.name : undefined,
    settled: previous.settled,
    formerKubeProxy: previous.spec?.kubeProxy ?? {},
    hasPodNetwork,
    restore,
  };
}
