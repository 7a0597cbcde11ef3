/** A roster as one word, so that a stack's outputs do not bury a preview. */
import { brotliCompressSync, brotliDecompressSync, constants } from "node:zlib";
import { canonicalJson } from "../model/digest.js";
import type { Roster } from "../model/roster.js";

const PREFIX = "drover-roster:";
const MAX_BYTES = 2 ** 28;

/** Unlike zlib's deflate, Brotli gives the same bytes on every processor. */
export function packRoster(roster: Roster): string {
  const packed = brotliCompressSync(canonicalJson(roster), {
    params: { [constants.BROTLI_PARAM_QUALITY]: 5 },
  });
  return PREFIX + packed.toString("base64url");
}

export function isPackedRoster(value: unknown): value is string {
  return typeof value === "string" && value.trimStart().startsWith(PREFIX);
}

/** Throws if the text is damaged. */
export function unpackRoster(text: string): unknown {
  const packed = Buffer.from(text.trim().slice(PREFIX.length), "base64url");
  return JSON.parse(brotliDecompressSync(packed, { maxOutputLength: MAX_BYTES }).toString());
}
