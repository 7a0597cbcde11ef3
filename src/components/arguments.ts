/** A Cluster's arguments may be Outputs and promises, and a plan needs plain values. */
import * as pulumi from "@pulumi/pulumi";
import { valueAt } from "../config/secrets.js";
import { isMap } from "../config/spelling.js";
import { InputError } from "../model/errors.js";
import { isKnown } from "./order.js";

/** A value, any part of which may be an Output or a promise. */
export type Inputs<Value> = pulumi.Input<
  Value extends readonly (infer Item)[] ? Inputs<Item>[] : Value extends object ? InputsOf<Value> : Value
>;
export type InputsOf<Keys> = { [Key in keyof Keys]: Inputs<Keys[Key]> };

export interface Arguments {
  env?: unknown;
  cluster: Record<string, unknown>;
}

export interface PlainArguments {
  values: Arguments;
  /** The keys that were given a secret. */
  secret: string[][];
  /** The keys that this preview does not know. They have their last run's value, or none. */
  unknown: string[];
}

/** These say which nodes there are and where. A guess at one could show living nodes as deleted. */
const MUST_BE_KNOWN =
  /^(env(\.(name|domain|pools(\..*)?))?|cluster\.(name|masters|nodes|(remove|release)(\..*)?|groups(\.[^.]+(\.count)?)?)|.*\.(master|worker|groups\.[^.]+)\.(name|pools(\..*)?))$/;

/** `last` is what the last run was given. */
export async function awaitArguments(given: Arguments, last: Arguments | undefined): Promise<PlainArguments> {
  const secret: string[][] = [];
  const unknown: string[] = [];
  async function plain(value: unknown, path: string[]): Promise<unknown> {
    if (value instanceof Promise) return plain(await value, path);
    if (pulumi.Output.isInstance(value)) {
      if (await pulumi.isSecret(value)) secret.push(path);
      if (await isKnown(value)) return new Promise((resolve) => value.apply(resolve));
      unknown.push(path.join("."));
      return valueAt(last, path);
    }
    if (Array.isArray(value)) {
      const items = await Promise.all(value.map((item, place) => plain(item, [...path, `${place}`])));
      return items.filter((item) => item !== undefined);
    }
    if (!isMap(value)) return value;
    const entries = Object.entries(value).map(async ([key, item]) => [
      key,
      await plain(item, [...path, key]),
    ]);
    return Object.fromEntries((await Promise.all(entries)).filter(([, item]) => item !== undefined));
  }
  const values = (await plain(given, [])) as Arguments;
  unknown.sort();

  const needed = unknown.filter((key) => MUST_BE_KNOWN.test(key));
  if (needed.length > 0) {
    const message = "is not known in this preview, and says which nodes the cluster has";
    throw new InputError(needed.map((key) => ({ key, message, remedy: FIRST_MAKE_IT })));
  }
  // Several masters can't be planned without an endpoint, and a load balancer's name clashes with no address.
  const lacksEndpoint = !last && unknown.some((key) => /^cluster\.(externalE|e)ndpoint$/.test(key));
  if (lacksEndpoint) values.cluster.externalEndpoint = "not-known-yet.invalid";
  return { values, secret, unknown };
}

const FIRST_MAKE_IT = "Give it a plain value, or first make what it comes from, with `pulumi up --target`.";

export function incompleteWarning(unknown: string[]): string {
  return (
    `This preview is incomplete: it does not know ${unknown.join(", ")}, and takes the last run's value, if there is one. ` +
    "Another value may change or restart nodes."
  );
}

/** A refusal may be due to a value that is missing only from this preview. */
export function withUnknownNamed(error: unknown, unknown: string[]): unknown {
  if (!(error instanceof InputError) || unknown.length === 0) return error;
  const message = `this preview does not know ${unknown.join(", ")}, which may be why`;
  return new InputError([...error.problems, { message, remedy: FIRST_MAKE_IT }]);
}
