import { readFileSync, statSync } from "node:fs";
import { InputError, messageOf } from "../model/errors.js";

export const MAX_FILE_BYTES = 1024 * 1024;

export type Encoding = "utf-8" | "utf-16le" | "utf-16be";

export interface TextFile {
  /** With its byte order mark, if it has one. */
  text: string;
  encoding: Encoding;
}

/** Reads UTF-8 or UTF-16, as Windows editors and PowerShell's `>` write it. */
export function readTextFile(file: string, maxBytes: number = MAX_FILE_BYTES): TextFile {
  const bytes = readBytes(file, maxBytes);
  const encoding = encodingOf(bytes);
  try {
    return { text: new TextDecoder(encoding, { fatal: true, ignoreBOM: true }).decode(bytes), encoding };
  } catch {
    const lines = new TextDecoder(encoding).decode(bytes).split("\n");
    const line = lines.findIndex((text) => text.includes("\uFFFD")) + 1;
    throw new InputError([
      { file, line, message: "is neither UTF-8 nor UTF-16 text", remedy: "Save it as UTF-8." },
    ]);
  }
}

/** The bytes of a file that keeps the encoding it was read in. */
export function encodeText({ text, encoding }: TextFile): Buffer {
  if (encoding === "utf-8") return Buffer.from(text);
  const bytes = Buffer.from(text, "utf16le");
  return encoding === "utf-16be" ? bytes.swap16() : bytes;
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

function encodingOf([first, second]: Buffer): Encoding {
  if ((first === 0xff && second === 0xfe) || (first !== 0 && second === 0)) return "utf-16le";
  if ((first === 0xfe && second === 0xff) || (first === 0 && second !== 0)) return "utf-16be";
  return "utf-8";
}
