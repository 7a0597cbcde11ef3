import { renameSync, rmSync, writeFileSync } from "node:fs";

/** The name under which the process `pid` writes `file` before that gets its own. A kill can leave it behind. */
export function draftOf(file: string, pid: number = process.pid): string {
  return `${file}.${pid}.tmp`;
}

/**
 * Makes or replaces a file so that it is whole at every moment, also on a full disk. It is private unless `mode` says
 * otherwise, whatever the mode of the file that it replaces.
 */
export function writeAtomically(file: string, content: string | Uint8Array, mode = 0o600): void {
  const draft = draftOf(file);
  try {
    // A draft that is there already could have a wider mode, or be a link to another file.
    rmSync(draft, { force: true });
    writeFileSync(draft, content, { flag: "wx", mode });
    renameSync(draft, file);
  } finally {
    rmSync(draft, { force: true });
  }
}
