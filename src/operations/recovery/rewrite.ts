import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { refuseIfMoved } from "../review/saved.js";
import type { Session } from "../session.js";
import type { StackExport, StackState } from "../state.js";

/** Puts `mended` in the place of `state`, unless that has moved. */
export async function rewriteState(session: Session, state: StackState, mended: StackExport): Promise<void> {
  const file = join(session.scratch, "mended.json");
  writeFileSync(file, JSON.stringify(mended), { mode: 0o600 });
  // An import overwrites whatever is there.
  refuseIfMoved({ state: state.digest }, { state: (await session.readState())?.digest });
  await session.engine.command("stack", "import", "--file", file, "--stack", session.source.stack);
}
