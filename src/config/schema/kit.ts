import { z } from "zod";
import type { PassedOn } from "../../model/passed-on.js";

export interface Traits {
  /** The value is an amount, so that `2.0` and `2` are the same. */
  numeric?: boolean;
  /** One string may hold several items, parted by commas or spaces. */
  splits?: boolean;
  /** Inside this free-form map, a key with no value is left out. */
  dropsNulls?: boolean;
  /** A single value may stand for this map, as the value of this one of its keys. */
  shortFor?: string;
  /** Its values get the types of this configuration of Kubernetes. */
  passedOn?: PassedOn;
}

export const traits = z.registry<Traits>();

/** Declares a config key. Editors' completion and the reference are generated from this and from plan/keys.ts. */
export function key<Schema extends z.ZodType>(schema: Schema, description: string): Schema {
  return schema.meta({ description });
}

/** Thrown by a value's reader. */
export class BadValue extends Error {
  constructor(
    message: string,
    readonly remedy: string,
  ) {
    super(message);
  }
}

export type Scalar<Output, Input = string> = z.ZodType<Output, Input>;

export interface Kind<Output> extends Traits {
  /** Its name in the reference. */
  title: string;
  /** Completes "is not …" and "Write …". */
  expected: string;
  /** What JSON Schema says about it, beyond being text. */
  json?: Record<string, unknown>;
  /** Undefined where the text is not of this kind. */
  read(text: string, raw: string | number | boolean): Output | undefined;
}

/** A kind of single value, which may be written quoted or not. */
export function scalar<Output, Input = string>(kind: Kind<Output>): Scalar<Output, Input> {
  const schema = z
    .custom<Input>()
    .transform((raw, context): Output => {
      try {
        return readScalar(kind, raw);
      } catch (error) {
        if (!(error instanceof BadValue)) throw error;
        context.addIssue({ code: "custom", message: error.message, params: { remedy: error.remedy } });
        return z.NEVER;
      }
    })
    .meta({ title: kind.title, type: "string", ...kind.json });
  traits.add(schema, { numeric: kind.numeric });
  return schema;
}

function readScalar<Output>({ expected, read }: Kind<Output>, raw: unknown): Output {
  if (raw === undefined) throw new BadValue("is missing", `Add it: ${expected}.`);
  if (typeof raw !== "string" && typeof raw !== "number" && typeof raw !== "boolean") {
    const quoting = Array.isArray(raw) ? "" : " Text that starts with { needs quotes.";
    throw new BadValue(`is ${shown(raw)}, not ${expected}`, `Write a single value.${quoting}`);
  }
  const value = read(String(raw).trim(), raw);
  if (value !== undefined) return value;
  throw new BadValue(`${shown(raw)} is not valid here`, `Write ${expected}.`);
}

export function shown(value: unknown): string {
  if (Array.isArray(value)) return "a list";
  if (value === null) return "empty";
  if (typeof value === "object") return "a map";
  const text = JSON.stringify(value) ?? String(value);
  return text.length > 70 ? `${text.slice(0, 66)}..."` : text;
}

/** A list of values that hold neither commas nor spaces. */
export function words<Item extends z.ZodType>(item: Item): z.ZodArray<Item> {
  const schema = z.array(item);
  traits.add(schema as z.ZodType, { splits: true });
  return schema;
}

/** The keys of a user's own map. They stay as typed. */
export function mapKey(isValid: (name: string) => boolean, remedy: string): z.ZodString {
  return z.string().refine(isValid, { message: "is not a valid name here", params: { remedy } });
}

/** Keys of which one may be written alone, with no map around it. */
export function orJust<Keys extends z.ZodObject>(name: keyof Keys["shape"] & string, keys: Keys): Keys {
  traits.add(keys as z.ZodType, { shortFor: name });
  return keys;
}
