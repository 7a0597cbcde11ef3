import { writeFileSync } from "node:fs";
import { join } from "node:path";
import type { ReviewedChange } from "../plan/excess.js";
import { REVIEWED_CHANGES } from "../state/names.js";
import type { Session } from "./session.js";

/** The environment of a run that may do these changes to nodes, and no graver ones. The program refuses any excess. */
export function limitedTo({ scratch }: Session, changes: ReviewedChange[]): Record<string, string> {
  const file = join(scratch, "reviewed-changes.json");
  writeFileSync(file, JSON.stringify(changes.map(({ node, action, risk }) => ({ node, action, risk }))));
  return { [REVIEWED_CHANGES]: file };
}
