import { writeFileSync } from "node:fs";
import * as pulumi from "@pulumi/pulumi";
import { DroverError, InputError, type Problem } from "../model/errors.js";
import type { Plan } from "../model/plan.js";
import { DEFAULT_NAME } from "./names.js";

/** The CLI learns the plan, or the refusal, from the program itself. */
export function tellCaller(cluster: string, verdict: Plan | { problems: Problem[] }): void {
  const file = process.env.DROVER_PLAN_FILE;
  if (file && cluster === DEFAULT_NAME) writeFileSync(file, JSON.stringify(verdict));
}

/** The error to throw in a program. Pulumi prints a RunError with no stack trace; its `cause` is drover's own. */
export function refusal(cluster: string, error: unknown): unknown {
  if (error instanceof InputError) tellCaller(cluster, { problems: error.problems });
  if (!(error instanceof DroverError)) return error;
  return Object.assign(new pulumi.RunError(error.message), { cause: error });
}
