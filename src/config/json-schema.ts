import { z } from "zod";
import { KUBERNETES_TYPES } from "../model/kubernetes-types.js";
import type { SettingType } from "../model/passed-on.js";
import { keyAt } from "../plan/keys/paths.js";
import { clusterSchema } from "./schema/cluster.js";
import { environmentSchema } from "./schema/environment.js";
import { traits } from "./schema/kit.js";

export type JsonSchema = z.core.JSONSchema.JSONSchema;

function convert(schema: z.ZodType): JsonSchema {
  return z.toJSONSchema(schema, {
    target: "draft-7",
    io: "input",
    unrepresentable: "any",
    override({ jsonSchema, zodSchema }) {
      const { passedOn, shortFor } = traits.get(zodSchema) ?? {};
      const short = shortFor && (jsonSchema.properties?.[shortFor] as JsonSchema);
      if (short)
        Object.assign(jsonSchema, { type: ["object", short.type].flat(), title: `${short.title} or keys` });
      if (passedOn) jsonSchema.allOf = [{ $ref: `kubernetes.json#/definitions/${passedOn}` }];
      if (jsonSchema.type !== "array") return;
      // One item may stand for a list.
      const item = jsonSchema.items as JsonSchema;
      Object.assign(jsonSchema, { type: ["array", item.type ?? []].flat(2) });
    },
  });
}

/** Gives each key that holds a value its class, as `x-change`. A key that holds other keys has none. */
function withClasses(schema: JsonSchema, path: string[]): JsonSchema {
  const { items, additionalProperties: values } = schema as Record<string, JsonSchema | undefined>;
  if (items?.properties) return { ...schema, items: withClasses(items, path) };
  if (values?.properties) return { ...schema, additionalProperties: withClasses(values, [...path, "NAME"]) };
  if (schema.properties) {
    const properties = Object.entries(schema.properties).map(([name, property]) => [
      name,
      withClasses(property as JsonSchema, [...path, name]),
    ]);
    return { ...schema, properties: Object.fromEntries(properties) };
  }
  const change = keyAt(path)?.key.change;
  if (!change) throw new Error(`${path.join(".")} is in the schema, but not in the table of keys`);
  return { ...schema, "x-change": change };
}

export function environmentJsonSchema(): JsonSchema {
  return { title: "A drover environment", ...withClasses(convert(environmentSchema), ["env"]) };
}

export function clusterJsonSchema(): JsonSchema {
  return { title: "A drover cluster", ...withClasses(convert(clusterSchema), ["cluster"]) };
}

/** Any single value may be written as text, and one item may stand for a list. */
function schemaOfSetting(type: SettingType): JsonSchema {
  if (typeof type === "string") return { title: type, ...(type === "bool" && { examples: [true, false] }) };
  if ("list" in type) return { items: schemaOfSetting(type.list) };
  if ("map" in type) return { additionalProperties: schemaOfSetting(type.map) };
  const properties = Object.entries(type.fields).map(([name, field]) => {
    const minors = type.minors?.[name]?.map((minor) => `1.${minor}`);
    return [
      name,
      { ...schemaOfSetting(field), ...(minors && { description: `Only in ${minors.join(", ")}.` }) },
    ];
  });
  return { properties: Object.fromEntries(properties) };
}

/** The fields of `kubeadm`, `kubelet` and `kubeProxy`, which the schemas of clusters and environments refer to. */
export function kubernetesJsonSchema(): JsonSchema {
  const definitions = Object.entries(KUBERNETES_TYPES).map(([kind, type]) => [kind, schemaOfSetting(type)]);
  return { $schema: "http://json-schema.org/draft-07/schema#", definitions: Object.fromEntries(definitions) };
}

/** Refers to the other two by their file names. */
export function stackJsonSchema(): JsonSchema {
  const byName = { type: "string", description: "The name of a file in environments/." } as const;
  return {
    $schema: "http://json-schema.org/draft-07/schema#",
    title: "A Pulumi stack file for drover",
    type: "object",
    properties: {
      config: {
        type: "object",
        patternProperties: {
          ":env$": { anyOf: [byName, { $ref: "environment.json" }] },
          ":cluster$": { $ref: "cluster.json" },
        },
      },
    },
  };
}
