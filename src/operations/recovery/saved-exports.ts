import { mkdirSync, readdirSync, rmSync } from "node:fs";
import { homedir } from "node:os";
import { basename, join, resolve } from "node:path";
import { writeAtomically } from "../../files/atomic.js";
import { digestOf } from "../../model/digest.js";
import { messageOf, OperationError } from "../../model/errors.js";
import { hideLogins } from "../../model/logins.js";
import { backendUrl } from "../locks.js";
import type { Session } from "../session.js";
import type { StackExport } from "../state.js";
import { withholdReleaseErrors } from "./release-errors.js";

const KEPT = 10;
const SAVED = /^\d{4}-[\dT.-]+Z\.json$/;

/** The folder for one stack's exports. The digest keeps apart stacks of one name in other backends or organizations. */
export async function exportsFolderOf(session: Session): Promise<string> {
  const { env, folder } = session.engine.setup;
  const { project, stack } = session.source;
  const home = env.PULUMI_HOME || process.env.PULUMI_HOME || join(homedir(), ".pulumi");
  const place = digestOf([hideLogins(await backendUrl(session)), stack]);
  return resolve(folder, home, "drover", "exports", project, `${basename(stack)}-${place}`);
}

/** Writes a private file, deletes the oldest beyond KEPT, and returns the new one's path. */
export function saveExport(folder: string, encrypted: StackExport, now: Date = new Date()): string {
  const copy = structuredClone(encrypted);
  // Pulumi does not encrypt a release's error, which may quote a secret value.
  withholdReleaseErrors(copy.deployment);
  const name = `${now.toISOString().replaceAll(":", "-")}.json`;
  try {
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    writeAtomically(join(folder, name), JSON.stringify(copy));
    // The new file is spared by name, because after the clock is set back it sorts as the oldest.
    const others = readdirSync(folder).filter((each) => each !== name && SAVED.test(each));
    for (const old of others.sort().slice(0, 1 - KEPT)) rmSync(join(folder, old), { force: true });
  } catch (error) {
    throw new OperationError(
      `The state must be rewritten, and no copy of it can be saved in ${folder}: ${messageOf(error)}\n` +
        "  The state is as it was. Make that folder writable, or free some space there, and run this again.",
    );
  }
  return join(folder, name);
}
