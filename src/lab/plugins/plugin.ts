import type { Difference, Properties } from "./values.js";

/** One call about one resource. What the call does not carry is empty. */
export interface Call {
  urn: string;
  /** The resource's name in the program. */
  name: string;
  id: string;
  preview: boolean;
  news: Properties;
  /** The outputs in state. */
  olds: Properties;
  oldInputs: Properties;
  ignoreChanges: string[];
  /** Shows a line in the resource's status column. */
  log(line: string): void;
}

type Answer<T> = T | Promise<T>;

/** A thrown error fails the call with its message. */
export interface ResourceType {
  /** Returns what is wrong with the inputs. */
  check?(call: Call): string[];
  diff(call: Call): Answer<Difference[]>;
  create(call: Call): Answer<{ id: string; outputs: Properties }>;
  /** Undefined when the resource is gone. Left out: a refresh detects nothing. */
  read?(call: Call): Answer<{ outputs: Properties; inputs: Properties } | undefined>;
  update(call: Call): Answer<Properties>;
  delete(call: Call): Answer<void>;
}

/** A stand-in for a Pulumi provider. The engine unwraps secrets for it, and wraps outputs of the same name. */
export interface Plugin {
  version: string;
  resource(type: string): ResourceType | undefined;
  invoke?(token: string, args: Properties): Answer<Properties>;
  /** Whether a replacement of one of its resources deletes first, whatever the program says. */
  deletesFirst?: boolean;
  cancel?(): void;
}
