import { statfsSync } from "node:fs";
import { OperationError } from "../model/errors.js";

/**
 * A disk with fewer free bytes counts as full. The limit is above zero because a failed write frees what it had
 * taken.
 */
export const LEAST_ROOM = 2 ** 20;

/** The free bytes, or none if the disk is out of inodes. A file system that counts no inodes reports a total of 0. */
export function roomIn(folder: string): number {
  const { bavail, bsize, files, ffree } = statfsSync(folder);
  return files > 0 && ffree === 0 ? 0 : bavail * bsize;
}

export function isDiskFull(error: unknown): boolean {
  return ["ENOSPC", "EDQUOT"].includes((error as NodeJS.ErrnoException | undefined)?.code ?? "");
}

export class FullDiskError extends OperationError {
  /** `what` is the file or folder that could not be written. */
  constructor(what: string) {
    super(`The disk that holds ${what} is full.\n  Free some space there, then run this again.`);
  }
}
