/** One thing that is wrong with what the user gave: what, where, and what to do next. */
export interface Problem {
  message: string;
  remedy: string;
  /** Dotted path from the top of the config, such as `cluster.groups.big.count`. */
  key?: string;
  file?: string;
  line?: number;
}

/** What a script can tell errors apart by. Messages may change with a release, and these do not. */
export type ErrorCode =
  | "invalid"
  | "refused"
  | "no-such-stack"
  | "no-cluster"
  | "not-confirmed"
  | "too-risky"
  | "protected"
  | "locked"
  | "failed"
  | "engine-failed"
  | "cancelled";

/** An error whose message is written for the user. Anything else that is thrown is a bug. */
export class DroverError extends Error {
  readonly exitCode: number = 1;
  readonly code: ErrorCode = "failed";

  constructor(message: string, options?: { cause?: unknown }) {
    super(message, options);
    this.name = new.target.name;
  }
}

/** Bad input or a refused change. Nothing has been touched. */
export class InputError extends DroverError {
  override readonly exitCode: number = 2;
  override readonly code: ErrorCode = "invalid";

  constructor(readonly problems: Problem[]) {
    super(problems.map(describeProblem).join("\n"));
  }
}

/** Work that was started and did not finish. */
export class OperationError extends DroverError {}

export function describeProblem({ file, line, key, message, remedy }: Problem): string {
  const place = file && line ? `${file}:${line}` : file;
  return `${[place, key, message].filter(Boolean).join(": ")}\n  ${remedy}`;
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
