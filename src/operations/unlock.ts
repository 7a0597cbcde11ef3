import { hostname } from "node:os";
import type { Lock } from "../model/lock.js";
import { mayHold } from "./engine/holders.js";
import { endOrphans } from "./engine/orphans.js";
import { describeLocks, LockedError, RefusedError } from "./errors.js";
import type { RunOptions } from "./events.js";
import { locksOf } from "./locks.js";
import { Session } from "./session.js";
import type { StackTarget } from "./source.js";
import { requireStack } from "./state.js";

export interface UnlockOptions extends RunOptions {
  /** @default yes */
  confirm?: (locks: Lock[]) => boolean | Promise<boolean>;
}

/** Clears the stack's lock. That does not stop a run which still holds it. */
export function unlock(
  target: StackTarget,
  options: UnlockOptions = {},
): Promise<{ cleared: boolean; locks: Lock[] }> {
  return Session.during(target, options, async (session) => {
    const { engine, source } = session;
    const locks = await locksOf(session);
    if (!locks)
      throw new RefusedError(
        "Pulumi Cloud has no lock to clear",
        "`pulumi cancel` ends the update that is running there.",
      );
    if (locks.length === 0) {
      requireStack(await session.readState(), source.stack);
      return { cleared: false, locks: [] };
    }
    const local = locks.filter(({ host }) => host === hostname());
    const running = local.filter(mayHold);
    if (running.length > 0) {
      throw new RefusedError(
        `the lock is held by ${describeLocks(running)}, which is still running`,
        "Wait for it, or end that process first.",
      );
    }
    if (options.confirm) {
      if (!(await options.confirm(locks))) throw new RefusedError("not confirmed", "The lock stays.");
      const now = (await locksOf(session)) ?? [];
      const holders = new Set(locks.map(({ host, pid }) => `${host} ${pid}`));
      if (now.some(({ host, pid }) => !holders.has(`${host} ${pid}`)))
        throw new LockedError(source.stack, now);
    }
    for (const { pid } of local) await endOrphans(pid);
    await engine.clearLock();
    return { cleared: true, locks };
  });
}
