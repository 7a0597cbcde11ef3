import { existsSync, mkdtempSync, symlinkSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { stringify } from "yaml";
import { isEncrypted } from "../../config/secrets.js";
import { isMap } from "../../config/spelling.js";
import { configOf, readSource } from "../../config/stack-file.js";
import { deepMerge } from "../../model/json.js";
import type { JsonObject } from "../../model/spec.js";
import { StackDocument } from "../document.js";
import type { Engine } from "../engine/engine.js";
import type { Session } from "../session.js";
import type { Source } from "../source.js";
import { encrypt } from "./encryption.js";
import { type Inputs, SecretSlot, substitute } from "./references.js";

export function stackFileOf({ file }: Source): string | undefined {
  return file && existsSync(file) ? file : undefined;
}

function withPrefixes(config: object, project: string): JsonObject {
  return Object.fromEntries(
    Object.entries(config).map(([key, value]) => [key.includes(":") ? key : `${project}:${key}`, value]),
  );
}

/** The stack's own config with the fleet's laid over it. `encrypted` has the value for each SecretSlot. */
export function mergedConfig(source: Source, config: JsonObject, encrypted: JsonObject[] = []): JsonObject {
  const file = stackFileOf(source);
  const isSlot = (map: JsonObject): boolean => map instanceof SecretSlot;
  const filled = substitute(config, "", isSlot, (slot) => encrypted[Number(slot.secure)] ?? slot);
  const own = file ? configOf(readSource(file)) : {};
  const layers = [own, filled].map((layer) => withPrefixes(layer, source.project));
  return deepMerge(layers, { lists: "replace", isAtom: isEncrypted });
}

/** Whether the stack is one of drover's own program, rather than of another that has keys of the same names. */
export function isCluster(source: Source, config: JsonObject): boolean {
  const merged = mergedConfig(source, config);
  if (!merged[`${source.project}:env`] || !merged[`${source.project}:cluster`]) return false;
  try {
    return Boolean(createRequire(join(source.dir, "package.json")).resolve("drover/program"));
  } catch {
    return false;
  }
}

/**
 * Gives the session its stack file with the fleet's config laid over it, as a private copy. `engine` is
 * one whose stack exists.
 */
export async function configure(
  session: Session,
  inputs: Inputs,
  engine = session.engine,
): Promise<StackDocument> {
  const { source } = session;
  const own = stackFileOf(source);
  const file =
    own && Object.keys(inputs.config).length === 0 ? own : await writeCopy(session, inputs, engine);
  source.document = StackDocument.fromFile(file);
  session.useConfig(source.document);
  return source.document;
}

async function writeCopy(
  { source, scratch }: Session,
  { config, secrets }: Inputs,
  engine: Engine,
): Promise<string> {
  const folder = mkdtempSync(join(scratch, "fleet-"));
  symlinkSync(join(source.dir, "environments"), join(folder, "environments"), "junction");
  const file = join(folder, `Pulumi.${source.stack}.yaml`);
  const write = (from: string | undefined, merged: JsonObject): void => {
    const header = from && readSource(from).value;
    // Pulumi reads YAML 1.1, in which text such as "no" needs quotes.
    writeFileSync(
      file,
      stringify(
        { ...(isMap(header) && header), config: merged },
        { aliasDuplicateObjects: false, compat: "yaml-1.1" },
      ),
    );
  };
  write(stackFileOf(source), {});
  const sealed: JsonObject[] = [];
  for (const secret of secrets) sealed.push(await encrypt(engine, file, secret));
  write(file, mergedConfig(source, config, sealed));
  return file;
}
