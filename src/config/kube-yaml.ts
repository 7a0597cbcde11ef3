import {
  isAlias,
  isMap,
  isScalar,
  isSeq,
  LineCounter,
  type Node,
  parseAllDocuments,
  type Scalar,
} from "yaml";
import { InputError } from "../model/errors.js";
import { type KubeScalar, keyOf, plainScalar } from "./kube-scalars.js";

/** One document of a file. */
export interface Found {
  value: unknown;
  file: string;
  line: number;
}

/** kubectl keeps every digit of a manifest's integer. Helm rounds those of values to floats. */
export type Purpose = "manifests" | "values";

const MAX_ALIASED_VALUES = 1_000_000;
/** The API itself keeps these bounds of a CRD's schema as floats. */
const FLOAT_FIELDS = ["minimum", "maximum"];
const TAG = "tag:yaml.org,2002:";
const TYPES: Record<string, string[]> = {
  [`${TAG}int`]: ["bigint"],
  [`${TAG}float`]: ["bigint", "number"],
  [`${TAG}bool`]: ["boolean"],
  [`${TAG}null`]: ["object"],
};

/** The documents that are not empty, as kubectl and Helm would turn them into JSON. */
export function parseKubeYaml(text: string, file: string, purpose: Purpose): Found[] {
  const lineCounter = new LineCounter();
  const options = { schema: "failsafe", uniqueKeys: false, prettyErrors: false, lineCounter };
  const lineAt = (offset = 0): number => lineCounter.linePos(offset).line;
  const refuse = (offset: number | undefined, message: string, remedy: string): never => {
    throw new InputError([{ file, line: lineAt(offset), message, remedy }]);
  };
  return parseAllDocuments(text, options).flatMap(({ errors: [error], contents }) => {
    if (error) refuse(error.pos[0], error.message, "Mend the YAML.");
    const reader = new Reader(contents, purpose, (node, ...words) => refuse(node?.range?.[0], ...words));
    const value = reader.read(contents);
    return value === null ? [] : [{ value, file, line: lineAt(contents?.range[0]) }];
  });
}

/** Reads one document. No message quotes a value, since it may be a secret. */
class Reader {
  private readonly anchors = new Map<string, { value: unknown; size: number }>();
  private values = 0;
  private aliased = 0;

  constructor(
    private readonly root: Node | null,
    private readonly purpose: Purpose,
    private readonly refuse: (node: Node | null, message: string, remedy: string) => never,
  ) {}

  /** `field` is the key that the node stands under. */
  read(node: Node | null, field = ""): unknown {
    const value = this.exact(node);
    if (typeof value === "number" && !Number.isFinite(value))
      this.refuse(node, "has a number that JSON can't hold", "Quote it, if it is text.");
    if (typeof value !== "bigint") return value;
    const mayRound = this.purpose === "values" || FLOAT_FIELDS.includes(field);
    if (!mayRound && !Number.isSafeInteger(Number(value))) {
      const remedy = "Quote it, if it is text. Otherwise keep it below 9007199254740992.";
      this.refuse(node, "has an integer that Pulumi would round", remedy);
    }
    return Number(value);
  }

  private exact(node: Node | null): unknown {
    if (!node) return null;
    if (isAlias(node)) return this.aliasOf(node, node.source);
    const before = this.values++;
    const value = isScalar(node)
      ? this.scalarOf(node)
      : isSeq(node)
        ? node.items.map((item) => this.read(item as Node))
        : this.mapOf(node);
    if (node.anchor) this.anchors.set(node.anchor, { value, size: this.values - before });
    return value;
  }

  private aliasOf(node: Node, name: string): unknown {
    const anchor = this.anchors.get(name);
    if (!anchor)
      return this.refuse(node, "has an alias with no anchor before it", "Quote text that starts with *.");
    this.values += anchor.size;
    this.aliased += anchor.size;
    if (this.aliased > MAX_ALIASED_VALUES)
      this.refuse(node, `has aliases for over ${MAX_ALIASED_VALUES} values`, "Look for aliases of aliases.");
    return anchor.value;
  }

  private scalarOf(node: Scalar): KubeScalar {
    const { tag, type, source = "" } = node;
    if (!tag) return type === "PLAIN" ? plainScalar(source) : source;
    if (tag === `${TAG}binary`) return Buffer.from(source, "base64").toString();
    const types = TYPES[tag];
    if (!types) return source;
    const value = plainScalar(source);
    if (types.includes(typeof value)) return value;
    return this.refuse(node, `has a value that is no !!${tag.slice(TAG.length)}`, "Take the tag out.");
  }

  /** What comes later wins, so a merge also overrides the keys above it. */
  private mapOf(node: Node): object {
    const fields = new Map<string, unknown>();
    const own = new Set<string>();
    for (const pair of isMap(node) ? node.items : []) {
      const [key, value] = [pair.key, pair.value] as [Node | null, Node | null];
      if (isScalar(key) && key.type === "PLAIN" && key.source === "<<" && key.tag !== `${TAG}str`) {
        for (const [name, inherited] of this.merged(value)) fields.set(name, inherited);
        continue;
      }
      const name = this.nameOf(key);
      // Two objects with no line between them would be read as the second, and the first one deleted.
      if (node === this.root && own.has(name))
        this.refuse(key, `${name} is given twice`, "Keep one, or put --- between two objects.");
      own.add(name);
      fields.set(name, this.read(value, name));
    }
    return Object.fromEntries(fields);
  }

  private nameOf(key: Node | null): string {
    const value = this.exact(key);
    if (typeof value !== "object") return keyOf(value as NonNullable<KubeScalar>);
    return this.refuse(
      key,
      "has a key that is null, a map or a list",
      "Quote it, or render the template first.",
    );
  }

  /** Of a list of maps, the first wins. */
  private merged(node: Node | null): [string, unknown][] {
    const value = this.read(node);
    return (isSeq(node) ? (value as unknown[]).toReversed() : [value]).flatMap((base) =>
      typeof base === "object" && base !== null && !Array.isArray(base)
        ? Object.entries(base)
        : this.refuse(node, "<< can only merge a map", "Give it the alias of a map."),
    );
  }
}
