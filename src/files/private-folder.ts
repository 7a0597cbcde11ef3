import { lstatSync, mkdirSync } from "node:fs";
import { tmpdir, userInfo } from "node:os";
import { join } from "node:path";
import { OperationError } from "../model/errors.js";

/** The folder that this user's programs and steps share, and that nobody else can read. */
export function privateFolder(): string {
  const { uid } = userInfo();
  const folder = join(tmpdir(), `drover-${uid}`);
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  const stat = lstatSync(folder);
  if (!stat.isDirectory() || stat.uid !== uid || (stat.mode & 0o077) !== 0) {
    throw new OperationError(`${folder} is not a private folder of yours. Remove it, or set TMPDIR.`);
  }
  return folder;
}
