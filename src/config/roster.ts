import { InputError, messageOf } from "../model/errors.js";
import type { Roster } from "../model/roster.js";
import { parseRoster, ROSTER_REMEDY } from "../state/roster.js";
import { isPackedRoster } from "../state/roster-text.js";
import { MAX_FILE_BYTES, readTextFile } from "./text-file.js";

/** A roster is written by a program and grows with the cluster, so it may be larger than a config file. */
const MAX_ROSTER_BYTES = 64 * MAX_FILE_BYTES;

export function loadRoster(file: string): Roster {
  const text = readTextFile(file, MAX_ROSTER_BYTES);
  let value: unknown;
  try {
    value = isPackedRoster(text) ? text : JSON.parse(text);
  } catch (error) {
    throw new InputError([
      { file, message: `the roster is not JSON: ${messageOf(error)}`, remedy: ROSTER_REMEDY },
    ]);
  }
  return parseRoster(value, file);
}
