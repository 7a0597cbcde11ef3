import { readlink, rm, symlink } from "node:fs/promises";
import { setTimeout as sleep } from "node:timers/promises";

/**
 * Runs `work` while no other caller, in this process or another, holds `path`.
 * The lock is a symbolic link to its holder's process id, so one left by a dead process is taken over.
 */
export async function withLock<T>(path: string, work: () => Promise<T>, onWait?: () => void): Promise<T> {
  for (let attempt = 0; !(await take(path)); attempt++) {
    if (attempt === 10) onWait?.();
    await breakIfAbandoned(path);
    await sleep(100);
  }
  try {
    return await work();
  } finally {
    await rm(path, { force: true });
  }
}

async function take(path: string): Promise<boolean> {
  try {
    await symlink(String(process.pid), path);
    return true;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "EEXIST") return false;
    throw error;
  }
}

async function breakIfAbandoned(path: string): Promise<void> {
  if (!(await isAbandoned(path))) return;
  // Two waiters may both see the dead holder. The slower one must not remove the faster one's new lock.
  await withLock(`${path}.break`, async () => {
    if (await isAbandoned(path)) await rm(path, { force: true });
  });
}

async function isAbandoned(path: string): Promise<boolean> {
  try {
    process.kill(Number(await readlink(path)), 0);
    return false;
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "ESRCH";
  }
}
