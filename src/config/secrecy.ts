import { existsSync } from "node:fs";
import { type Secrecy, secretsIn } from "./secrets.js";
import { parseSource } from "./source.js";
import { configOf, readSource } from "./stack-file.js";

/** The stack that a program runs in. */
export interface RunningStack {
  /** Its stack file, which need not exist. */
  file: string;
  project: string;
  /** The decrypted text of each of the project's config keys that holds a secret, by its full key. */
  secrets: Record<string, string>;
}

/** `pulumi config set` stores a whole object as JSON text. */
export function parsedIfJson(value: unknown, key: string): unknown {
  return typeof value === "string" && value.trimStart().startsWith("{")
    ? parseSource(value, key).value
    : value;
}

/** `isOwn` says that the values are the stack's own `env` and `cluster`, and not a program's arguments. */
export function secrecyOf(stack: RunningStack | undefined, isOwn: boolean): Secrecy {
  if (!stack) return { written: {}, flagged: [], others: [] };
  const { file, project, secrets } = stack;
  const config = existsSync(file) ? configOf(readSource(file)) : {};
  const writtenAt = (key: string): unknown => config[key] ?? config[key.slice(project.length + 1)];
  const ours = ["env", "cluster"];
  const others = Object.entries(secrets).filter(([key]) => !isOwn || !ours.includes(key.split(":")[1] ?? ""));
  return {
    written: Object.fromEntries(ours.map((key) => [key, parsedIfJson(writtenAt(`${project}:${key}`), key)])),
    flagged: isOwn ? ours.filter((key) => `${project}:${key}` in secrets) : [],
    others: others.flatMap(([key, text]) => secretsIn(text, writtenAt(key))),
  };
}
