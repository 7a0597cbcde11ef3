import { DISKS_REFRESHED } from "../model/steps.js";
import { type ApplyOptions, type ApplyResult, approve } from "./approval.js";
import { RefusedError } from "./errors.js";
import { runHook } from "./hooks.js";
import { readyState } from "./recovery/recover.js";
import { forgetVanished } from "./recovery/vanished.js";
import { reviewDestroy } from "./review/review.js";
import { refuseIfMoved } from "./review/saved.js";
import { Session } from "./session.js";
import type { StackTarget } from "./source.js";
import { requireStack } from "./state.js";
import { withNodeHooks } from "./up.js";

export interface DestroyOptions extends ApplyOptions {
  /** Then takes the empty stack, with its history, out of the backend. */
  removeStack?: boolean;
}

/** Deletes everything in the stack. Its file stays. */
export function destroy(target: StackTarget, options: DestroyOptions = {}): Promise<ApplyResult> {
  return Session.during(target, options, (session) => destroyIn(session, options));
}

export async function destroyIn(session: Session, options: DestroyOptions): Promise<ApplyResult> {
  const { document, stack } = session.source;
  // Hooks come from config that the caller holds, never from the state.
  const spec = document?.hasCluster ? document.spec() : undefined;
  const state = requireStack(await readyState(session, options), stack);
  if (session.source.cluster !== undefined && (state.clusters.length > 1 || !state.chosen)) {
    const remedy = "To delete one cluster, take it out of the program. Otherwise leave --cluster out.";
    throw new RefusedError("a destroy deletes all that is in the stack", remedy);
  }
  const cluster = state.roster?.cluster.fixed.name ?? spec?.name ?? stack;
  if (state.resources.length > 0 && (spec?.protect || state.spec?.protect)) {
    throw new RefusedError(
      `the cluster ${cluster} is protected`,
      "Set `protect: false`, apply that with `drover up`, then destroy it.",
      "protected",
    );
  }

  session.announce("Previewing");
  session.useConfig(document);
  const review = reviewDestroy(cluster, state.roster, (await session.engine.previewDestroy()).steps);
  if (!(await approve(review, options))) return { applied: false, review };

  const run = spec && { spec, risk: review.risk };
  if (run) await runHook(session, run, "beforeDestroy");
  if (options.confirm) {
    const now = await session.readState();
    refuseIfMoved({ state: state.digest }, { state: now?.digest });
  }
  // The state is refreshed first, because the provider detaches only the disks that the state lists before it deletes
  // a VM.
  const knowsDisks = await forgetVanished(session, state, "all");
  session.announce("Destroying");
  await withNodeHooks(session, run, state, () =>
    session.engine.destroy(knowsDisks ? { [DISKS_REFRESHED]: "1" } : {}),
  );
  if (run) await runHook(session, run, "afterDestroy");
  if (options.removeStack)
    await session.engine.command("stack", "rm", "--yes", "--preserve-config", "--stack", stack);
  return { applied: true, review };
}
