import { setTimeout as sleep } from "node:timers/promises";
import { DroverError, OperationError } from "../model/errors.js";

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
  const start = Date.now();
  for (;;) {
    try {
      return await attempt();
    } catch (error) {
      if (!(error instanceof passing)) throw error;
      const waited = Date.now() - start;
      if (waited >= seconds * 1000) {
        throw new OperationError(`waited ${seconds} s for ${what}: ${error.message}`, { cause: error });
      }
      await sleep(Math.min(300 + waited / 30, 3000));
    }
  }
}
