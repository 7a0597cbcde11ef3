// When the disk fills up, Pulumi's file backend puts the part that it could write in the place of the whole file.
import { LOCKS } from "./locks.js";
import { countResources, STACKS } from "./stacks.js";
import { DROVER_FOLDER, type Store } from "./store.js";

export interface Checkpoint {
  key: string;
  content: Buffer;
}

export function isWhole({ key, content }: Checkpoint): boolean {
  return countResources(key, content) !== undefined;
}

/** A stack's state. drover can't read one that is compressed with zstd, and leaves that alone. */
export async function readCheckpoint(
  store: Store,
  project: string,
  stack: string,
): Promise<Checkpoint | undefined> {
  // The bare stack name is the layout from before Pulumi kept stacks by project.
  for (const name of [`${project}/${stack}`, stack]) {
    for (const key of [`${STACKS}${name}.json`, `${STACKS}${name}.json.gz`]) {
      const content = await store.get(key);
      if (content) return { key, content };
    }
  }
  return undefined;
}

/** Where drover keeps the state's latest whole version while it runs the engine. */
export function spareOf(key: string): string {
  return `${DROVER_FOLDER}spares/${key.slice(STACKS.length)}`;
}

/** The keys of the state's copies. Pulumi's next write after one that was cut short spoils the `.bak` as well. */
export async function copiesOf(store: Store, key: string): Promise<string[]> {
  const [, name, ending = ""] = /^(.*)(\.json(?:\.gz)?)$/.exec(key.slice(STACKS.length)) ?? [];
  const history = await store.list(`.pulumi/history/${name}/`);
  return [`${key}.bak`, spareOf(key), ...history.filter((each) => each.endsWith(`.checkpoint${ending}`))];
}

/** An engine that can't write its lock ends at once, and leaves an empty one that every later run fails to read. */
export async function deleteEmptyLocks(store: Store, project: string, stack: string): Promise<void> {
  const folders = [`${LOCKS}organization/${project}/${stack}/`, `${LOCKS}${stack}/`];
  for (const key of (await Promise.all(folders.map((folder) => store.list(folder)))).flat()) {
    if (key.endsWith(".json") && (await store.get(key))?.length === 0) await store.delete(key);
  }
}
