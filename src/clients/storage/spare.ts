import { linkSync, mkdirSync, readFileSync, renameSync, rmSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { isWhole, spareOf } from "./checkpoints.js";

const EVERY_MS = 250;

/**
 * Gives each whole version of a state a second name, until what it returns is called. Pulumi writes a new file each
 * time, so a hard link holds the old one and needs no room. Without it, a stack's first run would leave no copy.
 */
export function keepSpare(folder: string, key: string): () => void {
  const [file, spare] = [join(folder, key), join(folder, spareOf(key))];
  const draft = `${spare}.${process.pid}`;
  const isWholeAt = (path: string): boolean => isWhole({ key, content: readFileSync(path) });
  let seen: number | undefined;
  const link = (): void => {
    const { mtimeMs } = statSync(file);
    if (mtimeMs === seen) return;
    seen = mtimeMs;
    mkdirSync(dirname(spare), { recursive: true, mode: 0o700 });
    linkSync(file, draft);
    if (isWholeAt(draft)) renameSync(draft, spare);
    rmSync(draft, { force: true });
  };
  const timer = setInterval(() => unlessRefused(link), EVERY_MS).unref();
  return () => {
    clearInterval(timer);
    unlessRefused(() => isWholeAt(file) && rmSync(spare, { force: true }));
  };
}

/** A stack that is not made yet has no file, and a full disk may refuse even a link. Neither may stop the run. */
function unlessRefused(work: () => unknown): void {
  try {
    work();
  } catch (error) {
    if (!(error instanceof Error && "syscall" in error)) throw error;
  }
}
