import { hostname } from "node:os";
import { DroverError } from "../../model/errors.js";
import type { Lock } from "../../model/lock.js";
import { loadSdk } from "../engine/engine.js";
import { isOursAndDead } from "../engine/holders.js";
import { endOrphans } from "../engine/orphans.js";
import { describeLocks, LockedError } from "../errors.js";
import { isUpdating, locksOf } from "../locks.js";
import { isMachine } from "../review/steps.js";
import type { Session } from "../session.js";
import type { StackState } from "../state.js";
import { StateFiles } from "./full-disk.js";
import { adoptLostClones } from "./lost-clones.js";
import { findMachines } from "./machines.js";
import { settlePending } from "./pending.js";
import { rewriteState } from "./rewrite.js";

function isDead(lock: Lock): boolean {
  return lock.host === hostname() && isOursAndDead(lock);
}

/** The locks of engines that drover started here, and that died. Any other lock is thrown. */
async function deadLocks(session: Session): Promise<Lock[]> {
  const locks = await locksOf(session);
  if (locks ? locks.every(isDead) : !(await isUpdating(session))) return locks ?? [];
  // A lock does not say what its holder is. The run that holds it has stored that as it began.
  const state = await session.readState().catch(() => undefined);
  const byWatch = state?.previous.byWatch && (!state.previous.finished || state.pending.length > 0);
  throw new LockedError(session.source.stack, locks ?? [], byWatch);
}

/** Throws unless the stack is free, or can be freed of dead locks. */
async function requireUnlocked(session: Session): Promise<void> {
  const locks = await deadLocks(session);
  if (locks.length === 0) return;
  session.warn(`The stack was locked by ${describeLocks(locks)}, and that run is dead. Clearing its lock.`);
  for (const { pid } of locks) await endOrphans(pid);
  await session.engine.clearLock();
}

/** Undoes what a full disk has done to a file backend, and says whether the state was put back from a copy. */
async function mendFiles(session: Session): Promise<boolean> {
  const files = await StateFiles.of(session);
  if (!files) return false;
  await files.requireRoom();
  await files.deleteEmptyLocks();
  await deadLocks(session);
  const restored = await files.restore();
  await files.keepSpare();
  return restored;
}

/** The state for a run that will change it: whole, unlocked, and with what an earlier run left open settled. */
export async function readyState(
  session: Session,
  { dryRun }: { dryRun?: boolean },
): Promise<StackState | undefined> {
  if (dryRun) return session.readState();
  session.useConfig(session.source.document);
  const restored = await mendFiles(session);
  await requireUnlocked(session).catch((error: unknown) => {
    // If drover can't read the locks, as without the cloud's SDK, the run goes on: the engine refuses a locked stack
    // itself.
    if (error instanceof LockedError || !(error instanceof DroverError)) throw error;
  });
  // The SDK is needed next, and loads while Pulumi reads the state.
  const [found] = await Promise.all([session.readState(), loadSdk()]);
  const state = found?.pending.length ? await recoverPending(session, found) : found;
  return state && adoptLostClones(session, state, restored);
}

async function recoverPending(session: Session, state: StackState): Promise<StackState | undefined> {
  // The lock is checked again, because the pending steps could belong to a run that has begun just now.
  await requireUnlocked(session);

  session.announce(`Recovering ${state.pending.length} unfinished step(s) of an earlier run`);
  const clones = state.pending.filter(({ type, resource }) => type === "creating" && isMachine(resource));
  const found = await findMachines(
    session,
    state,
    clones.map(({ resource }) => resource),
  );
  const { exported, doubtful } = settlePending(state.exported, found);
  await rewriteState(session, state, exported);
  if (doubtful.length > 0) await session.engine.refresh(doubtful);
  return session.readState();
}
