import { z } from "zod";
import { clusterSchema } from "./schema/cluster.js";
import { environmentSchema } from "./schema/environment.js";

export type JsonSchema = z.core.JSONSchema.JSONSchema;

function convert(schema: z.ZodType): JsonSchema {
  return z.toJSONSchema(schema, {
    target: "draft-7",
    io: "input",
    unrepresentable: "any",
    override({ jsonSchema }) {
      if (jsonSchema.type !== "array") return;
      // One item may stand for a list.
      const item = jsonSchema.items as JsonSchema;
      Object.assign(jsonSchema, { type: ["array", item.type ?? []].flat(2) });
    },
  });
}

export function environmentJsonSchema(): JsonSchema {
  return { title: "A drover environment", ...convert(environmentSchema) };
}

export function clusterJsonSchema(): JsonSchema {
  return { title: "A drover cluster", ...convert(clusterSchema) };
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
