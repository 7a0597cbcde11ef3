import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { refuseIfMoved } from "../review/saved.js";
import type { Session } from "../session.js";
import type { StackExport, StackState } from "../state.js";
import { exportsFolderOf, saveExport } from "./saved-exports.js";

/** Puts `mended` in the place of `state`, unless another run has changed that. Saves an export of it first. */
export async function rewriteState(session: Session, state: StackState, mended: StackExport): Promise<void> {
  const { engine, source } = session;
  const file = join(session.scratch, "mended.json");
  writeFileSync(file, JSON.stringify(mended), { mode: 0o600 });
  // `state` holds its secrets in the clear, so the export that is saved is made anew.
  const encrypted = JSON.parse(await engine.command("stack", "export", "--stack", source.stack));
  const folder = await exportsFolderOf(session);
  // The state is compared just before the import, because an import would overwrite another run's changes.
  refuseIfMoved({ state: state.digest }, { state: (await session.readState())?.digest });
  session.announce(`Rewriting the state. Its export is saved as ${saveExport(folder, encrypted)}`);
  await engine.command("stack", "import", "--file", file, "--stack", source.stack);
}
