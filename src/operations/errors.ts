import { type ErrorCode, InputError, OperationError } from "../model/errors.js";
import type { Lock } from "../model/lock.js";
import type { StackConfig } from "./document.js";

declare module "../model/errors.js" {
  interface OperationError {
    /** Of a run on a config object: that config with the run's edit. Give it to `up` to go on. */
    readonly config?: StackConfig;
  }
}

/** The request is well formed, but drover will not carry it out. Nothing has been touched. */
export class RefusedError extends InputError {
  constructor(
    message: string,
    remedy: string,
    override readonly code: ErrorCode = "refused",
  ) {
    super([{ message, remedy }]);
  }
}

export class CancelledError extends OperationError {
  override readonly code = "cancelled";

  constructor() {
    super("Stopped on request. What was finished is recorded: run the command again to go on.");
  }
}

export interface Failure {
  /** The name of the resource that failed, if the engine names one. */
  resource?: string;
  message: string;
}

/** The Pulumi engine failed. */
export class EngineError extends OperationError {
  override readonly code = "engine-failed";

  constructor(
    verb: string,
    readonly failures: Failure[],
  ) {
    const lines = failures.map(({ resource, message }) => (resource ? `${resource}: ${message}` : message));
    super([`pulumi ${verb} failed`, ...lines].join("\n").replaceAll("\n", "\n  "));
  }
}

function ageOf(since: Date, now: Date): string {
  const seconds = Math.max(0, Math.round((now.getTime() - since.getTime()) / 1000));
  if (seconds < 120) return `${seconds} s`;
  return seconds < 7200 ? `${Math.round(seconds / 60)} min` : `${Math.round(seconds / 3600)} h`;
}

export function describeLocks(locks: Lock[], now = new Date()): string {
  const holders = locks.map(
    ({ user, host, pid, since }) => `${user}@${host} (pid ${pid}) for ${ageOf(since, now)}`,
  );
  return holders.join(" and ") || "another update";
}

export class LockedError extends RefusedError {
  /** `locks` is empty where the backend does not name the holder. */
  constructor(
    stack: string,
    readonly locks: Lock[],
    /** The run that holds it is one of `drover watch`. */
    readonly byWatch = false,
  ) {
    super(
      `stack ${stack} is locked by ${byWatch ? "drover watch, as " : ""}${describeLocks(locks)}`,
      `Wait for that run to end, as with --wait-for-lock. If it is dead, run \`drover unlock -s ${stack}\`.`,
      "locked",
    );
  }
}

export function throwIfCancelled(signal: AbortSignal | undefined): void {
  if (signal?.aborted) throw new CancelledError();
}
