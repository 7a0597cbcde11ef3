import type { Lock } from "../../model/lock.js";
import { isSelfManaged, type OpenOptions, withBackend } from "./open.js";
import type { Store } from "./store.js";

/** A lock as an object in the store, and as `drover state check --json` prints it. */
export interface StoredLock extends Omit<Lock, "user"> {
  /** Deleting this object clears the lock. */
  key: string;
  /** `project/stack`. */
  stack: string;
  /** A user's name. A lock that can't be read still blocks Pulumi, and is listed with `unknown` and zeros. */
  holder: string;
  ageSeconds: number;
}

export const LOCKS = ".pulumi/locks/";
/** Every stack of a self-managed backend is in this organization. */
const ORGANIZATION = "organization/";

/** The locks on a stack. Pulumi Cloud has none of this kind. */
export async function readLocks(
  url: string,
  project: string,
  stack: string,
  options: OpenOptions = {},
): Promise<StoredLock[]> {
  if (!isSelfManaged(url)) return [];
  const name = stack.split("/").at(-1);
  return withBackend(url, options, async (store) => {
    // The bare stack name is the layout from before Pulumi kept stacks by project.
    const wanted = [`${project}/${name}`, name];
    return (await allLocks(store)).filter((lock) => wanted.includes(lock.stack));
  });
}

export async function allLocks(store: Store): Promise<StoredLock[]> {
  const locks: StoredLock[] = [];
  for (const key of await store.list(LOCKS)) {
    const content = await store.get(key);
    // A lock may have been released since it was listed, and then has no content.
    if (content) locks.push(parseLock(key, content));
  }
  return locks;
}

function parseLock(key: string, content: Buffer): StoredLock {
  const folder = key.slice(LOCKS.length, key.lastIndexOf("/"));
  const stack = folder.startsWith(ORGANIZATION) ? folder.slice(ORGANIZATION.length) : folder;
  const { username = "unknown", hostname = "unknown", pid = 0, timestamp = "" } = parseFields(content);
  const since = new Date(Date.parse(timestamp) || Date.now());
  const ageSeconds = Math.max(0, Math.floor((Date.now() - since.getTime()) / 1000));
  return { key, stack, holder: username, host: hostname, pid, since, ageSeconds };
}

function parseFields(content: Buffer): {
  username?: string;
  hostname?: string;
  pid?: number;
  timestamp?: string;
} {
  try {
    return { ...JSON.parse(content.toString()) };
  } catch {
    return {};
  }
}
