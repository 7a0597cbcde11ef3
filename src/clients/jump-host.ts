/** What is particular to going through a jump host. */
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { privateFolder } from "../files/private-folder.js";
import { digestOf } from "../model/digest.js";

/** By default sshd begins to drop connections once 10 are waiting to log in. */
export const LOGINS_AT_ONCE = 8;

/** A lock whose holder was killed is free after this. A step on a busy machine must not look dead. */
const STALE_MS = 30_000;

/** The jump host is the operator's own, so this hop reads their SSH configuration. */
export function jumpArguments(jumpHost: string, destination: string): string[] {
  return ["-o", "BatchMode=yes", "-W", destination, `ssh://${jumpHost}`];
}

/** Runs `login` once it is its turn. The steps of a run are processes of their own, so the turns are locks on disk. */
export async function inTurn<T>(jumpHost: string, login: () => Promise<T>): Promise<T> {
  const { lock } = (await import("proper-lockfile")).default;
  const prefix = join(privateFolder(), `jump-${digestOf(jumpHost)}`);
  for (let tried = 0; ; tried++) {
    const turn = tried % LOGINS_AT_ONCE;
    // A turn that was lost only lets one more login begin.
    const options = { realpath: false, stale: STALE_MS, onCompromised: () => {} };
    const release = await lock(`${prefix}-${turn}`, options).catch((error: NodeJS.ErrnoException) => {
      if (error.code !== "ELOCKED") throw error;
    });
    if (release) return login().finally(() => release().catch(() => {}));
    if (turn === LOGINS_AT_ONCE - 1) await sleep(100);
  }
}
