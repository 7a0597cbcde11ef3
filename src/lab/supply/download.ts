import { createHash } from "node:crypto";
import { createReadStream, createWriteStream } from "node:fs";
import { chmod, rm } from "node:fs/promises";
import { basename, join } from "node:path";
import { pipeline } from "node:stream/promises";
import { extract } from "tar";
import { messageOf, OperationError } from "../../model/errors.js";
import { run } from "../shell.js";

/** A program, or a .tar.gz or .zip of programs, as its makers publish it. */
export interface Download {
  url: string;
  /** A lone digest, or a list in the format of `sha256sum`. */
  checksumsUrl: string;
  /** How many leading folders to drop from the paths in a .tar.gz. */
  strip?: number;
}

const ALGORITHM_BY_LENGTH: Record<number, string> = { 40: "sha1", 64: "sha256", 128: "sha512" };
const LIST_TIMEOUT_MS = 20_000;
const FILE_TIMEOUT_MS = 15 * 60_000;

/** Unpacks a download into `folder`, once its checksum is right. */
export async function download({ url, checksumsUrl, strip }: Download, folder: string): Promise<void> {
  const name = basename(new URL(url).pathname);
  const expected = digestIn(await (await get(checksumsUrl, LIST_TIMEOUT_MS)).text(), name);
  const algorithm = ALGORITHM_BY_LENGTH[expected.length];
  if (!algorithm) throw new OperationError(`${checksumsUrl} holds no checksum of ${name}.`);

  const file = join(folder, name);
  await pipeline((await get(url, FILE_TIMEOUT_MS)).body ?? [], createWriteStream(file));
  const hash = createHash(algorithm);
  for await (const chunk of createReadStream(file)) hash.update(chunk);
  if (hash.digest("hex") !== expected) {
    await rm(file);
    throw new OperationError(`${url} does not match its checksum in ${checksumsUrl}.`);
  }

  if (/\.(tar\.gz|tgz)$/.test(name)) await extract({ file, cwd: folder, strip, preserveOwner: false });
  else if (name.endsWith(".zip")) await run(["unzip", "-q", file, "-d", folder]);
  else return chmod(file, 0o755);
  await rm(file);
}

function digestIn(list: string, name: string): string {
  const rows = list.trim().split("\n");
  const fields = rows.map((row) => row.trim().split(/\s+\*?/));
  const match = fields.find(([, file]) => (file ? basename(file) === name : rows.length === 1));
  return match?.[0]?.toLowerCase() ?? "";
}

async function get(url: string, timeout: number): Promise<Response> {
  const response = await fetch(url, { signal: AbortSignal.timeout(timeout) }).catch((error) => {
    throw new OperationError(`${url} can't be reached: ${messageOf(error.cause ?? error)}`);
  });
  if (!response.ok) throw new OperationError(`${url} answered ${response.status}.`);
  return response;
}
