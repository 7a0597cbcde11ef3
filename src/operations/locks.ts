import { basename } from "node:path";
import { isSelfManaged, readLocks } from "../clients/storage/index.js";
import type { Lock } from "../model/lock.js";
import type { Session } from "./session.js";

export async function backendUrl({ engine }: Session): Promise<string> {
  const given = engine.setup.env.PULUMI_BACKEND_URL ?? process.env.PULUMI_BACKEND_URL;
  return given || JSON.parse(await engine.command("whoami", "--json")).url;
}

/** Pulumi has no query for locks, so they are read from the store. Undefined for Pulumi Cloud, which keeps none there. */
export async function locksOf(session: Session): Promise<Lock[] | undefined> {
  const url = await backendUrl(session);
  if (!isSelfManaged(url)) return undefined;
  const { project, stack } = session.source;
  const locks = await readLocks(url, project, stack, { cwd: session.engine.setup.folder });
  return locks.map(({ holder, host, pid, since }) => ({ user: holder, host, pid, since }));
}

/** For Pulumi Cloud, which names no holder. A run's pending steps look the same there as those of a killed one. */
export async function isUpdating({ engine, source }: Session): Promise<boolean> {
  const stacks: { name: string; updateInProgress?: boolean }[] = JSON.parse(
    await engine.command("stack", "ls", "--json"),
  );
  return stacks.some(
    ({ name, updateInProgress }) => updateInProgress && basename(name) === basename(source.stack),
  );
}
