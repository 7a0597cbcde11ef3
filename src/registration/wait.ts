import retry from "p-retry";
import { DroverError, OperationError } from "../model/errors.js";

/** The pause grows slowly from 0.3 s to 3 s, so that a success is noticed within a thirtieth of the time waited. */
const PAUSES = { minTimeout: 300, factor: 1 + 1 / 30, maxTimeout: 3000 };

/**
 * Calls `attempt` until it stops throwing `passing` errors. At the deadline, fails with what was
 * awaited and the last error.
 */
export async function waitFor<T>(
  what: string,
  seconds: number,
  attempt: () => Promise<T>,
  passing: new (message: string) => DroverError = DroverError,
): Promise<T> {
  try {
    return await retry(() => attempt(), {
      ...PAUSES,
      retries: Number.POSITIVE_INFINITY,
      maxRetryTime: Math.max(seconds, 0) * 1000,
      shouldRetry: ({ error }) => error instanceof passing,
    });
  } catch (error) {
    if (!(error instanceof passing)) throw error;
    throw new OperationError(`waited ${seconds} s for ${what}: ${error.message}`, { cause: error });
  }
}
