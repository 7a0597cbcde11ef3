import * as pulumi from "@pulumi/pulumi";
import { OBJECT_AMBIGUOUS, OBJECT_MISSING } from "../../clients/pulumi-errors.js";
import { type DroverError, InputError, messageOf, OperationError } from "../../model/errors.js";
import { PLUGIN_VERSION } from "./plugin-version.js";

/** What is sought, for messages: `datastore "vsan"` and the config key that names it. */
export interface Sought {
  what: string;
  key: string;
  /** The provider's exact words for its absence, where a mistake would be costly. */
  missing?: RegExp;
}

/** vCenter answered, and has no such object. */
export class MissingError extends InputError {}

export function unlessMissing(error: unknown): undefined {
  if (!(error instanceof MissingError)) throw error;
}

export function explain(error: unknown, { what, key, missing }: Sought): DroverError {
  const text = messageOf(error);
  if (OBJECT_AMBIGUOUS.test(text)) {
    const remedy = "Give its inventory path in place of the bare name.";
    return new InputError([{ key, message: `vCenter has more than one ${what}`, remedy }]);
  }
  if ((missing ? [missing] : OBJECT_MISSING).some((pattern) => pattern.test(text))) {
    const remedy = "Check the name or inventory path, and that the vCenter user may see it.";
    return new MissingError([{ key, message: `vCenter has no ${what}`, remedy }]);
  }
  return new OperationError(
    `${key}: could not look up the ${what}: ${text.trim()}\n` +
      "  Check VSPHERE_SERVER, VSPHERE_USER and VSPHERE_PASSWORD, or the vsphere provider's settings.",
    { cause: error },
  );
}

/** Calls the provider's functions, each once for the same arguments. */
export class Finder {
  private readonly answers = new Map<string, Promise<unknown>>();

  constructor(private readonly opts: pulumi.InvokeOptions) {}

  find<Result = object>(name: string, args: object, subject: Sought): Promise<Result & { id: string }> {
    const question = JSON.stringify([name, args]);
    const answer = this.answers.get(question) ?? this.ask(name, args, subject);
    this.answers.set(question, answer);
    return answer as Promise<Result & { id: string }>;
  }

  private async ask(name: string, args: object, subject: Sought): Promise<unknown> {
    const result = await pulumi.runtime
      .invoke(`vsphere:index/${name}:${name}`, args, { version: PLUGIN_VERSION, ...this.opts })
      .catch((error: unknown) => Promise.reject(explain(error, subject)));
    // The engine answers with nothing while a provider's settings are unknown.
    if (result?.id) return result;
    throw new InputError([
      {
        key: subject.key,
        message: `the ${subject.what} can't be looked up, as the vsphere provider's settings are not known yet`,
        remedy: "Give the provider values that are known in a preview, or first create what they come from.",
      },
    ]);
  }
}
