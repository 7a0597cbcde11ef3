import { randomBytes } from "node:crypto";
import * as pulumi from "@pulumi/pulumi";
import { type Contact, contactText } from "../model/steps.js";
import type { Briefing } from "../registration/briefing.js";
import { contactOf } from "../registration/contact.js";
import { derive } from "../render/first-contact.js";
import { briefingOf } from "./briefing.js";
import { Lifetime, Protection } from "./markers.js";
import { type Turns, turnsOf } from "./order.js";
import { outside } from "./outside.js";
import type { Survey } from "./survey.js";
import type { ClusterTransforms } from "./transforms.js";
import { writingTemporary } from "./verdict.js";

/** What the resources of one cluster share in one run. */
export interface Context extends Survey {
  parent: pulumi.Resource;
  /** The resource name of one of the cluster's children. */
  nameOf(child: string): string;
  transform: ClusterTransforms;
  lifetime: Lifetime;
  /** The `deletedWith` of what a destroy would take out of vCenter, or guard there: `lifetime`, if the cluster is retained. */
  retainedWith?: Lifetime;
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
  /** What the children's names start with. */
  prefix: string;
  parent: pulumi.Resource;
  /** Deleting the whole cluster leaves its VMs and rules in vCenter. */
  retains?: boolean;
  transform?: ClusterTransforms;
  restore?: string;
}

export function createContext(
  survey: Survey,
  { prefix, parent, retains, transform = {}, restore }: ContextArgs,
): Context {
  const nameOf = (child: string): string => `${prefix}${child}`;
  const { spec, plan } = survey;
  const deletedWith = spec.protect ? undefined : new Protection(nameOf("protection"), { parent });
  const lifetime = new Lifetime(nameOf("lifetime"), { parent, deletedWith });
  const input = pulumi.secret(randomBytes(32).toString("hex"));
  const stash = new pulumi.Stash(nameOf("secret"), { input }, { parent, ignoreChanges: ["input"] });
  const secret = stash.output as pulumi.Output<string>;
  const briefing = briefingOf(survey, nameOf, restore);
  const run = pulumi.unsecret(
    secret.apply((value) => {
      const id = derive(value, "briefing", 8).toString("hex");
      if (!pulumi.runtime.isDryRun()) writingTemporary(() => outside.writeBriefing(id, briefing));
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
    retainedWith: retains ? lifetime : undefined,
    secret,
    run,
    briefing,
    contact,
    storedContact: contactText(contact),
    clones: turnsOf(spec.parallelism),
    joins: turnsOf(spec.parallelism),
  };
}
