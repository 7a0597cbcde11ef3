/** Writes the keys' TypeScript types. Those that zod infers have no comments, and need zod's own to compile. */
import type { JsonSchema } from "./json-schema.js";

export const KEY_TYPES = "src/model/config-types.ts";

const BY_TITLE: Record<string, string> = {
  integer: "number | string",
  size: "number | string",
  CPUs: "number | string",
  request: "number | string",
  boolean: "boolean | string",
  map: "JsonObject",
};

function commentOf({ description, default: value }: JsonSchema): string {
  const fallback =
    value === undefined || typeof value === "object" ? "" : ` @default ${JSON.stringify(value)}`;
  return `/** ${description}${fallback} */`;
}

function typeOf(schema: JsonSchema, indent: string, nodeKeys: string[]): string {
  const { items, additionalProperties: values } = schema as Record<string, JsonSchema | undefined>;
  if (items) return `Array<${typeOf(items, indent, nodeKeys)}>`;
  if (values?.type) return `Record<string, ${typeOf(values, indent, nodeKeys)}>`;
  if (schema.examples) return schema.examples.map((each) => JSON.stringify(each)).join(" | ");
  if (!schema.properties) return BY_TITLE[schema.title ?? ""] ?? "string";
  const all = Object.entries(schema.properties) as [string, JsonSchema][];
  const isNode = nodeKeys.length > 0 && nodeKeys.every((name) => schema.properties?.[name]);
  const inner = `${indent}  `;
  const members = all
    .filter(([name]) => !isNode || !nodeKeys.includes(name))
    .map(([name, key]) => {
      const mark = schema.required?.includes(name) ? "" : "?";
      return `${inner}${commentOf(key)}\n${inner}${name}${mark}: ${typeOf(key, inner, nodeKeys)};\n`;
    });
  const keys = [isNode && "NodeConfig", members.length > 0 && `{\n${members.join("")}${indent}}`]
    .filter(Boolean)
    .join(" & ");
  const short = /^(.+) or keys$/.exec(schema.title ?? "")?.[1];
  return short ? `${BY_TITLE[short] ?? "string"} | ${keys}` : keys;
}

export function keyTypes(cluster: JsonSchema, environment: JsonSchema): string {
  const node = cluster.properties?.master as JsonSchema;
  const nodeKeys = Object.keys(node.properties ?? {});
  return `// Written by scripts/reference.mjs from src/config/schema/.
import type { JsonObject } from "./spec.js";

/** What a group inherits from the cluster and the site, or sets itself. */
export interface NodeConfig ${typeOf(node, "", [])}

/** One cluster, as it is written in a stack file. */
export interface ClusterConfig ${typeOf(cluster, "", nodeKeys)}

/** One site, as it is written in an environment file. */
export interface EnvironmentConfig ${typeOf(environment, "", nodeKeys)}
`;
}
