import { describe, test } from "vitest";
import { ensurePrograms, type ProgramName } from "../../src/lab/programs.js";
import { messageOf } from "../../src/model/errors.js";

/** Why a suite can't run on this machine, or nothing if it can. */
export type Obstacle = string | undefined;

/**
 * A `describe` that is skipped, loudly, when there is an obstacle. With DROVER_TEST_NO_SKIP=1 it fails instead.
 *
 *     describeUnless(await missingPrograms("vault"), "signing", () => { ... });
 */
export function describeUnless(obstacle: Obstacle, name: string, body: () => void): void {
  if (!obstacle) {
    describe(name, body);
    return;
  }
  describe(name, () => {
    test("can run on this machine", ({ skip }) => {
      if (process.env.DROVER_TEST_NO_SKIP === "1") throw new Error(`Skipping is forbidden: ${obstacle}`);
      process.stderr.write(`\n*** SKIPPED "${name}": ${obstacle}\n\n`);
      skip(obstacle);
    });
  });
}

/** Fetches or builds the programs, outside any test's time limit, and says why if that fails. */
export function missingPrograms(...names: ProgramName[]): Promise<Obstacle> {
  return ensurePrograms(names).then(() => undefined, messageOf);
}
