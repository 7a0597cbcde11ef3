import type { Placed } from "../../model/lookup.js";
import type { Part } from "../../model/parts.js";
import type { NodeRecord } from "../../model/roster.js";
import type { Spec } from "../../model/spec.js";
import type { Fingerprints } from "../fingerprint.js";

/** What an edit of a key does to a running cluster. */
export type ChangeClass = "live" | "restart" | "on roll" | "fixed";

/**
 * Which nodes an edit shows on: all that have the value, only the masters, the one that an override names,
 * or none, as with a setting of the cluster as a whole.
 */
export type Scope = "nodes" | "masters" | "node" | "cluster";

/** Where a roster keeps a fingerprint. */
export type RosterPlace = "node.settings" | "node.boot" | "cluster.settings" | "cluster.fixed";

export interface Effect {
  change: ChangeClass;
  scope: Scope;
  /** The parts that apply it on a node. There are none if the VM or another resource carries it. */
  parts?: Part[];
  /** Further parts on a master. */
  masterParts?: Part[];
}

export interface KeySubject {
  spec: Spec;
  node: Placed;
  /** The id of each template that could be looked up, by name. */
  templates: Record<string, string>;
}

/**
 * The text by which a plan sees that a value has changed, or nothing where the key is not in use.
 * Rosters hold it, so a release that gave other text for the same value would disturb every node.
 */
export type Reader<Value> = (value: Value, subject: KeySubject) => string | false | undefined;

/** A fingerprint that is not simply a key's own. `NAME` in its name stands for the node's. */
export interface KeyFingerprint<Value> extends Effect {
  name: string;
  read: Reader<Value>;
}

/** All that drover knows of one field of a Spec, apart from how it is read and what it is used for. */
export interface Key<Value> extends Effect {
  /** Its names in a config file, if not the field's own. Rosters use the first. A derived field has none. */
  writtenAs?: string[];
  /** The full paths of other places at which it may be written. */
  alsoAt?: string[];

  /** A key needs a fingerprint, or `inRecord`, for an edit of it to reach a node. */
  fingerprint?: Reader<Value>;
  /** The fingerprint's name, if not the key's. */
  storedAs?: string;
  /** The fingerprint's place, if not the one that follows from the class. */
  storedIn?: RosterPlace;
  /** Further fingerprints, for what an edit of the key does besides. */
  besides?: KeyFingerprint<Value>[];
  /** For a key that has a field of its own in a node's record: the values there, by name. */
  inRecord?: (record: NodeRecord) => Fingerprints;
  /** A restart key that also counts with `bootstrap: none`. */
  withoutKubernetes?: true;

  /** What may be encrypted: the value or its items, anything inside it, or only the named fields. */
  secret?: "value" | "inside" | string[];
  /** It often holds a password even where that is not encrypted. It is never shown, and is digested slowly. */
  passwordProne?: true;
  /** Its value is one of a few words, which a roster holds as they are. */
  isChoice?: true;
  /** The value in the form in which it is written, for a reason that names its fields. */
  shownAs?: (value: NonNullable<Value>) => unknown;
  /**
   * A key with no value counts as left out, which is refused where it would change a node. A "harmless"
   * key may be empty all the same. A "harmful" one may not, even though it restarts nothing.
   */
  whenEmpty?: "harmless" | "harmful";
}

/** An entry for every field, so that a new field does not compile until it has one. */
export type Table<Owner> = { [Field in keyof Required<Owner>]: Key<Owner[Field]> };

/** A setting of the cluster as a whole, which later runs simply read. */
export const LIVE = { change: "live", scope: "cluster" } as const;
/** A live setting that shows on every node which has it. */
export const LIVE_ON_NODES = { change: "live", scope: "nodes" } as const;
export const LIVE_ON_MASTERS = { change: "live", scope: "masters" } as const;
export const RESTARTS_NODES = { change: "restart", scope: "nodes" } as const;
export const RESTARTS_MASTERS = { change: "restart", scope: "masters" } as const;
export const ON_ROLL = { change: "on roll", scope: "nodes" } as const;
export const FIXED = { change: "fixed", scope: "cluster" } as const;

export function asText(value: string | number | undefined): string | undefined {
  return value?.toString();
}

export function asList(items: string[]): string {
  return items.join(", ");
}

export function asSet(items: string[]): string {
  return asList(items.toSorted());
}
