import { appendFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { inspect } from "node:util";
import * as pulumi from "@pulumi/pulumi";
import { FullDiskError, isDiskFull } from "../clients/disk.js";
import { DroverError, InputError } from "../model/errors.js";
import type { Verdict } from "../model/verdict.js";
import { VERDICT_FILE } from "../state/names.js";

/** The CLI learns the plan, or the refusal, from the program itself. */
export function tellCaller(verdict: Verdict): void {
  const file = process.env[VERDICT_FILE];
  if (file) writingTemporary(() => appendFileSync(file, `${JSON.stringify(verdict)}\n`));
}

/**
 * An error that Pulumi prints with no stack trace. The SDK hangs its promises on it and then inspects it once
 * for each of them, which takes half a minute unless the error answers for itself.
 */
export function runError(message: string, cause?: unknown): pulumi.RunError {
  return Object.assign(new pulumi.RunError(message), { cause, [inspect.custom]: () => message });
}

/** Does a write to TMPDIR. Thrown as it is, the error of a full disk would keep the SDK busy for minutes. */
export function writingTemporary(write: () => void): void {
  try {
    write();
  } catch (error) {
    throw isDiskFull(error) ? runError(new FullDiskError(`TMPDIR (${tmpdir()})`).message) : error;
  }
}

/** The error to throw in a program. Its `cause` is drover's own. */
export function refusal(resource: string, error: unknown): unknown {
  if (error instanceof InputError) tellCaller({ resource, problems: error.problems });
  if (!(error instanceof DroverError)) return error;
  return runError(error.message, error);
}
