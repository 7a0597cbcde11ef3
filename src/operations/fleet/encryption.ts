import { mkdtempSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { isMap } from "../../config/spelling.js";
import { configOf, readSource } from "../../config/stack-file.js";
import { OperationError } from "../../model/errors.js";
import type { JsonObject } from "../../model/spec.js";
import type { Engine } from "../engine/engine.js";
import type { Session } from "../session.js";
import type { StackFingerprint } from "./fingerprint.js";

const SECRET_KEY = "drover-fleet:secret";

/** The keys of a stack file that say how its values are encrypted. None is a secret. */
const KEY_FIELDS = ["secretsprovider", "encryptedkey", "encryptionsalt"];

function runConfig(
  { setup }: Engine,
  file: string,
  args: string[],
  input = "",
): Promise<{ failed: boolean; stdout: string; stderr: string }> {
  const flags = ["--config-file", file, "--stack", setup.stack, "--non-interactive"];
  return execa("pulumi", ["config", ...args, ...flags], {
    cwd: setup.folder,
    env: setup.env,
    input,
    reject: false,
  });
}

/** Has Pulumi encrypt a value for the stack. The value travels on stdin, and only its ciphertext is written. */
export async function encrypt(engine: Engine, file: string, value: string): Promise<JsonObject> {
  const { failed, stderr } = await runConfig(engine, file, ["set", SECRET_KEY, "--secret", "--raw"], value);
  if (failed)
    throw new OperationError(
      `Pulumi could not encrypt a value for the stack ${engine.setup.stack}: ${stderr}`,
    );
  return configOf(readSource(file))[SECRET_KEY] as JsonObject;
}

function scratchFile({ scratch }: Session, text: string): string {
  const file = join(mkdtempSync(join(scratch, "record-")), "config.yaml");
  writeFileSync(file, text);
  return file;
}

export function isSealed({ inputs }: StackFingerprint): boolean {
  return inputs.startsWith("{");
}

/**
 * Records are not encrypted, and a secret input could be guessed from its digest. So the digest is kept as a small
 * stack file that holds it encrypted. That file names its own key, as another checkout may have no stack file.
 */
export async function sealed(
  session: Session,
  stackFile: string | undefined,
  now: StackFingerprint,
): Promise<StackFingerprint> {
  const own = stackFile && readSource(stackFile).value;
  const header = Object.entries(isMap(own) ? own : {}).filter(([key]) => KEY_FIELDS.includes(key));
  const file = scratchFile(session, JSON.stringify(Object.fromEntries(header)));
  await encrypt(session.engine, file, now.inputs);
  return { ...now, inputs: JSON.stringify(readSource(file).value) };
}

/** A digest that can't be decrypted, as after a change of the passphrase, equals none, and so the stack runs. */
export async function opened(
  session: Session,
  applied: StackFingerprint | undefined,
): Promise<StackFingerprint | undefined> {
  if (!applied || !isSealed(applied)) return applied;
  const { stdout } = await runConfig(session.engine, scratchFile(session, applied.inputs), [
    "get",
    SECRET_KEY,
  ]);
  return { ...applied, inputs: stdout };
}
