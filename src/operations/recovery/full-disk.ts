import { existsSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { FullDiskError, LEAST_ROOM, roomIn } from "../../clients/disk.js";
import {
  type Checkpoint,
  copiesOf,
  deleteEmptyLocks,
  isWhole,
  readCheckpoint,
} from "../../clients/storage/checkpoints.js";
import { folderOf, openFolder } from "../../clients/storage/file.js";
import type { Store } from "../../clients/storage/index.js";
import { keepSpare } from "../../clients/storage/spare.js";
import { STACKS } from "../../clients/storage/stacks.js";
import { DroverError, InputError, OperationError } from "../../model/errors.js";
import { backendUrl } from "../locks.js";
import type { Session } from "../session.js";

/**
 * How many more copies of the state a run needs room for: the next version, the `.bak`, history, backups and drover's
 * spare.
 */
const COPIES = 5;

/** One stack's files in a `file://` backend. The other backends write an object whole or not at all. */
export class StateFiles {
  private constructor(
    private readonly session: Session,
    private readonly store: Store,
    readonly folder: string,
  ) {}

  static async of(session: Session): Promise<StateFiles | undefined> {
    const url = await backendUrl(session);
    if (!url.startsWith("file://")) return undefined;
    const cwd = session.engine.setup.folder;
    const folder = folderOf(url, cwd);
    return existsSync(folder) ? new StateFiles(session, openFolder(url, cwd), folder) : undefined;
  }

  private get names(): [project: string, stack: string] {
    return [this.session.source.project, basename(this.session.source.stack)];
  }

  private describe({ key, content }: Checkpoint): string {
    const how = content.length === 0 ? "is empty" : "is cut short";
    return `The stack's state, ${join(this.folder, key)}, ${how}. Pulumi leaves it so when its disk is full.`;
  }

  async requireWhole(): Promise<void> {
    const state = await readCheckpoint(this.store, ...this.names);
    if (state && !isWhole(state))
      throw new OperationError(
        `${this.describe(state)}\n  Free some space there, then run \`drover up\` to recover it.`,
      );
  }

  async requireRoom(): Promise<void> {
    const size = (await readCheckpoint(this.store, ...this.names))?.content.length ?? 0;
    if (roomIn(this.folder) < LEAST_ROOM + COPIES * size)
      throw new FullDiskError(`the state (${this.folder})`);
  }

  deleteEmptyLocks(): Promise<void> {
    return deleteEmptyLocks(this.store, ...this.names);
  }

  /** Keeps a spare of the state's latest whole version until the session ends. */
  async keepSpare(): Promise<void> {
    const state = await readCheckpoint(this.store, ...this.names);
    this.session.atEnd(keepSpare(this.folder, state?.key ?? `${STACKS}${this.names.join("/")}.json`));
  }

  private async newestWholeCopy(stateKey: string): Promise<Checkpoint | undefined> {
    const timeOf = (key: string): number => {
      // A run's copy has its time in its name, in nanoseconds, and may have been rewritten since.
      const named = /-(\d+)\.checkpoint\.[^/]*$/.exec(key)?.[1];
      return named
        ? Number(named) / 1e6
        : (statSync(join(this.folder, key), { throwIfNoEntry: false })?.mtimeMs ?? 0);
    };
    const keys = await copiesOf(this.store, stateKey);
    for (const key of keys.sort((a, b) => timeOf(b) - timeOf(a))) {
      const content = await this.store.get(key);
      if (content && isWhole({ key, content })) return { key, content };
    }
    return undefined;
  }

  /** Puts the newest whole copy in the place of a state that is not whole, and says whether it did. No run may be going on. */
  async restore(): Promise<boolean> {
    const state = await readCheckpoint(this.store, ...this.names);
    if (!state || isWhole(state)) return false;
    const copy = await this.newestWholeCopy(state.key);
    if (!copy) {
      throw new OperationError(
        `${this.describe(state)} No earlier copy of it is whole.\n` +
          "  Put one of your own in its place. If the stack was new, delete the file, and its VMs in vCenter.",
      );
    }
    this.session.warn(`${this.describe(state)} Putting back ${join(this.folder, copy.key)}.`);
    // The damaged file is kept, because it may be a whole state with one bad edit, and newer than any copy.
    if (state.content.length > 0) await this.store.put(`${state.key}.damaged`, state.content);
    await this.store.put(state.key, copy.content);
    return true;
  }
}

export function requireTemporaryRoom(): void {
  if (roomIn(tmpdir()) < LEAST_ROOM) throw new FullDiskError(`TMPDIR (${tmpdir()})`);
}

/** The engine, its plugins and ssh each tell of a full disk in words of their own, or not at all. */
export async function withFullDiskNamed(error: unknown, session: Session): Promise<unknown> {
  if (error instanceof FullDiskError || error instanceof InputError) return error;
  const files = await StateFiles.of(session).catch(() => undefined);
  const folders = [["TMPDIR", tmpdir()], ...(files ? [["the state", files.folder]] : [])];
  const full = folders.filter(([, folder = ""]) => roomIn(folder) < LEAST_ROOM);
  if (full.length === 0) return error;
  const cause = new FullDiskError(full.map(([what, folder]) => `${what} (${folder})`).join(" and "));
  return error instanceof DroverError
    ? Object.assign(error, { message: `${error.message}\n${cause.message}` })
    : cause;
}
