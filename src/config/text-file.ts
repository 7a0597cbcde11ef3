import { readFileSync, statSync } from "node:fs";
import { legacyHookDecode as decode } from "@exodus/bytes/encoding-lite.js";
import { InputError, messageOf } from "../model/errors.js";

export const MAX_FILE_BYTES = 1024 * 1024;

/** Reads UTF-8, or UTF-16 with a byte order mark as Windows editors and PowerShell's `>` write it. Drops the mark. */
export function readTextFile(file: string, maxBytes: number = MAX_FILE_BYTES): string {
  const text = decode(readBytes(file, maxBytes));
  refuseGarbled(text, file);
  return text;
}

/** Bytes that are no text come out as U+FFFD or NUL, and would otherwise reach a cluster so. */
function refuseGarbled(text: string, file: string): void {
  const line = text.split("\n").findIndex((each) => each.includes("\uFFFD") || each.includes("\0")) + 1;
  if (line === 0) return;
  const message = "is neither UTF-8 nor UTF-16 with a byte order mark, or holds the character U+FFFD or NUL";
  throw new InputError([
    {
      file,
      line,
      message,
      remedy: 'Save it as UTF-8. To keep such a character, write it as "\\uFFFD" or "\\0".',
    },
  ]);
}

function readBytes(file: string, maxBytes: number): Buffer {
  let bytes: Buffer | undefined;
  try {
    if (statSync(file).size <= maxBytes) bytes = readFileSync(file);
  } catch (error) {
    const missing = (error as NodeJS.ErrnoException).code === "ENOENT";
    const message = missing ? "there is no such file" : `can't be read (${messageOf(error)})`;
    throw new InputError([{ file, message, remedy: "Check the path." }]);
  }
  if (bytes && bytes.length <= maxBytes) return bytes;
  const message = `is larger than the limit of ${maxBytes / MAX_FILE_BYTES} MB`;
  throw new InputError([
    { file, message, remedy: "Check that it is the right file, and take out what is not needed." },
  ]);
}
