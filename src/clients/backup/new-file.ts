import { randomBytes } from "node:crypto";
import { access, constants, copyFile, link, lstat, open, rm, stat, writeFile } from "node:fs/promises";
import { DroverError, InputError, messageOf, OperationError } from "../../model/errors.js";

export async function requireFile(file: string): Promise<void> {
  try {
    await access(file, constants.R_OK);
    if (!(await stat(file)).isFile()) throw new Error("it is not a file");
  } catch (error) {
    throw new InputError([
      { file, message: `can't be read: ${messageOf(error)}`, remedy: "Check the path." },
    ]);
  }
}

export async function refuseExisting(file: string): Promise<void> {
  if (await lstat(file).catch(() => undefined)) throw alreadyThere(file);
}

/** Writes a private draft, lets `verify` judge it, and only then gives it its name. Never overwrites. */
export async function writeNewFile<T>(
  file: string,
  content: AsyncIterable<Uint8Array>,
  verify: (draft: string) => Promise<T>,
): Promise<T> {
  const draft = `${file}.${randomBytes(4).toString("hex")}.partial`;
  try {
    const handle = await open(draft, "wx", 0o600);
    try {
      await writeFile(handle, content);
      await handle.sync();
    } finally {
      await handle.close();
    }
    const verdict = await verify(draft);
    // Unlike a rename, a link fails where the name is taken. Some network shares have no links.
    await link(draft, file).catch(() => copyFile(draft, file, constants.COPYFILE_EXCL));
    return verdict;
  } catch (error) {
    if (error instanceof DroverError) throw error;
    if ((error as NodeJS.ErrnoException).code === "EEXIST") throw alreadyThere(file);
    throw new OperationError(
      `Can't write ${file}: ${messageOf(error)}\n  Check that its folder exists and has room.`,
    );
  } finally {
    await rm(draft, { force: true }).catch(() => {});
  }
}

function alreadyThere(file: string): InputError {
  return new InputError([
    { file, message: "exists already", remedy: "Choose another name: drover never overwrites." },
  ]);
}
