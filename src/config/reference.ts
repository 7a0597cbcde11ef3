import {
  clusterJsonSchema,
  environmentJsonSchema,
  type JsonSchema,
  kubernetesJsonSchema,
  stackJsonSchema,
} from "./json-schema.js";
import { KEY_TYPES, keyTypes } from "./key-types.js";

export const REFERENCE_PAGE = "docs/configuration.md";
const MARKER =
  "<!-- The rest is written by scripts/reference.mjs from src/config/schema/ and src/plan/keys/. -->";

/** Sections that take the node keys, which have a table of their own. */
const NODE_SECTIONS = new Set(["master", "worker", "groups.NAME", "node.master", "node.worker"]);

export interface KeyRow {
  path: string;
  type: string;
  /** The default as JSON, "required", or empty. */
  fallback: string;
  /** Empty for a key that only holds other keys. */
  change: string;
  description: string;
}

/** The content of every generated file, by path. `page` is the reference as it is, whose opening is kept. */
export function generatedFiles(page: string): Record<string, string> {
  const [cluster, environment] = [clusterJsonSchema(), environmentJsonSchema()];
  const json = (schema: JsonSchema): string => `${JSON.stringify(schema, null, 2)}\n`;
  const sections = [
    page.split(MARKER)[0]?.trimEnd(),
    MARKER,
    "## Cluster keys",
    table(rowsOf(cluster)),
    "## Node keys",
    table(rowsOf(cluster.properties?.master as JsonSchema)),
    "## Environment keys",
    table(rowsOf(environment)),
  ];
  return {
    [REFERENCE_PAGE]: `${sections.join("\n\n")}\n`,
    [KEY_TYPES]: keyTypes(cluster, environment),
    "schema/cluster.json": json(cluster),
    "schema/environment.json": json(environment),
    "schema/kubernetes.json": json(kubernetesJsonSchema()),
    "schema/stack.json": json(stackJsonSchema()),
  };
}

export function rowsOf(schema: JsonSchema, prefix = ""): KeyRow[] {
  const properties = Object.entries(schema.properties ?? {}) as [string, JsonSchema][];
  const inherits = NODE_SECTIONS.has(prefix.slice(0, -1));
  return properties
    .filter(([name]) => !inherits || name === "count")
    .flatMap(([name, property]) => {
      const path = prefix + name;
      const { items, additionalProperties: values } = property as Record<string, JsonSchema | undefined>;
      const row = {
        path,
        type: typeOf(property),
        fallback: schema.required?.includes(name) ? "required" : defaultOf(property),
        change: String(property["x-change"] ?? ""),
        description: property.description ?? "",
      };
      return [row, ...rowsOf(items ?? values ?? property, `${path}${items ? "[]" : values ? ".NAME" : ""}.`)];
    });
}

function typeOf(schema: JsonSchema): string {
  const { items, additionalProperties: values } = schema as Record<string, JsonSchema | undefined>;
  if (items) return `list of ${typeOf(items)}`;
  if (values) return `map of ${typeOf(values)}`;
  return schema.title ?? (schema.properties ? "keys" : String(schema.type));
}

function defaultOf({ default: value }: JsonSchema): string {
  return value === undefined || typeof value === "object" ? "" : `\`${value}\``;
}

function table(rows: KeyRow[]): string {
  const lines = rows.map(({ path, type, fallback, change, description }) => [
    `\`${path}\``,
    type,
    fallback,
    change,
    description,
  ]);
  return [["Key", "Type", "Default", "Class", "Meaning"], Array(5).fill("---"), ...lines]
    .map((cells: string[]) => `| ${cells.map((cell) => cell.replaceAll("|", "\\|")).join(" | ")} |`)
    .join("\n");
}
