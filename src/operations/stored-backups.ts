/** The backups that the masters have written: listing them, and fetching one for a restore. */
import { existsSync, writeFileSync } from "node:fs";
import { readdir, readFile } from "node:fs/promises";
import { join } from "node:path";
import { withBackend } from "../clients/storage/open.js";
import type { Store } from "../clients/storage/store.js";
import { backupsAmong, type StoredBackup } from "../model/backup.js";
import { DroverError, InputError } from "../model/errors.js";
import type { Spec } from "../model/spec.js";
import { ControlPlane } from "../registration/control-plane.js";
import { listThrough } from "../registration/parts/backups.js";
import { DEFAULT_REGION, isFolder } from "../render/backups.js";
import { RefusedError } from "./errors.js";
import type { RunOptions } from "./events.js";
import { withAccess } from "./live/cluster-access.js";
import { Session } from "./session.js";
import { documentOf, type StackTarget } from "./source.js";
import { requireCluster } from "./state.js";

/** In place of a file, for a restore. */
const LATEST = "latest";

/** Opens the store from this machine, with the caller's own login. */
function withStore<T>(
  { name, backups }: Spec,
  use: (store: Pick<Store, "list" | "get">) => Promise<T>,
): Promise<T> {
  if (!backups)
    throw new RefusedError(`${name} has no scheduled backups`, "Add `backups` to its stack file.");
  const { to } = backups;
  if (isFolder(to) && !existsSync(to))
    throw new RefusedError(
      `this machine has no folder ${to}`,
      "Mount it there, or copy a backup here and give that file.",
    );
  if (isFolder(to)) return use({ list: () => readdir(to), get: (name) => readFile(join(to, name)) });
  const url = new URL(to);
  url.searchParams.set("region", url.searchParams.get("region") || DEFAULT_REGION);
  return withBackend(url.href, {}, use);
}

/** Oldest first. A master is asked, and if none answers the store itself. */
export function listBackups(target: StackTarget, options: RunOptions = {}): Promise<StoredBackup[]> {
  return Session.during(target, options, async (session) => {
    const state = await session.readState();
    const cluster = state?.roster?.nodes.length ? requireCluster(state, session.source.stack) : undefined;
    const spec = cluster?.spec ?? documentOf(session.source).spec();
    try {
      if (cluster && spec.backups) {
        return await withAccess(cluster, async (access) => {
          const { host } = await ControlPlane.find(access, { seconds: 0 });
          return (await listThrough(host, spec.name)).backups;
        });
      }
    } catch (error) {
      if (!(error instanceof DroverError)) throw error;
      session.warn(`The store is read from this machine. ${error.message.split("\n")[0]}`);
    }
    return withStore(spec, async (store) => backupsAmong(await store.list(""), spec.name));
  });
}

/** `series` is the stack's own. One that was lost has none, or has written nothing yet. */
export function chooseBackup(all: StoredBackup[], wanted: string, series: string | undefined): StoredBackup {
  const written = all.filter((each) => each.series === series);
  const own = written.length > 0 ? written : all;
  const refuse = (message: string): InputError =>
    new InputError([
      { message, remedy: "Give one of the names that `drover backup list` prints, or a file." },
    ]);
  if (wanted === LATEST && new Set(own.map(({ series }) => series)).size > 1)
    throw refuse(
      "the store has backups of several stacks of this name, so the latest may be of the wrong one",
    );
  const chosen = wanted === LATEST ? own.at(-1) : all.find(({ name }) => name === wanted);
  if (chosen) return chosen;
  throw refuse(
    wanted === LATEST ? "the store has no backup of this cluster" : `the store has no backup ${wanted}`,
  );
}

/** The path of the backup that `given` means: a file, `latest`, or a name in the store. */
export async function fetchIfStored(
  session: Session,
  spec: Spec,
  given: string,
  series?: string,
): Promise<string> {
  if (existsSync(given) || (given !== LATEST && backupsAmong([given], spec.name).length === 0)) return given;
  return withStore(spec, async (store) => {
    const { name } = chooseBackup(backupsAmong(await store.list(""), spec.name), given, series);
    session.announce(`Fetching ${name}`);
    const content = await store.get(name);
    if (!content) throw new RefusedError(`${name} has just been deleted from the store`, "Run this again.");
    const file = join(session.scratch, name);
    writeFileSync(file, content);
    return file;
  });
}
