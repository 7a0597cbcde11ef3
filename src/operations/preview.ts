import { digestOf } from "../model/digest.js";
import { SEEK_VANISHED } from "../state/names.js";
import type { StackDocument } from "./document.js";
import type { RunOptions } from "./events.js";
import { type Review, reviewPlan } from "./review/review.js";
import { stepsToUndo } from "./review/steps.js";
import { Session } from "./session.js";
import { documentOf, type StackTarget } from "./source.js";
import type { StackState } from "./state.js";

export interface PreviewOptions extends RunOptions {
  /** Also compares the state with vCenter and the cluster, and reports what has drifted. */
  refresh?: boolean;
}

/** The engine's own preview of `document`, explained by the program's plan. */
export async function reviewUp(
  session: Session,
  document: StackDocument,
  state: StackState | undefined,
  refresh = false,
): Promise<Review> {
  const config = document.digest();
  session.announce("Previewing");
  session.useConfig(document);
  const engine = state ? session.engine : await session.rehearsal();
  const { plan, transcript, ...more } = await engine.preview(refresh, { [SEEK_VANISHED]: "1" });
  const { steps, drift } = transcript;
  const review = reviewPlan(plan, [...steps, ...stepsToUndo(drift)], more);
  const pending = state?.pending.length ?? 0;
  return {
    ...review,
    warnings: [
      ...review.warnings,
      ...transcript.chartWarnings,
      ...(state ? [] : [`The backend has no stack ${session.source.stack} yet. \`drover up\` makes it.`]),
      ...(pending > 0
        ? [
            `${pending} step(s) of another run are unfinished. If it is dead, \`drover up\` recovers them first.`,
          ]
        : []),
    ],
    ...(refresh && { drift }),
    basis: { runs: state?.previous.runs ?? 0, nodes: state?.living.map(({ name }) => name) ?? [] },
    fingerprint: {
      config,
      state: state?.digest ?? "none",
      steps: digestOf([
        steps,
        plan.roster,
        ...(plan.vanished ?? []),
        ...(review.goneObjects ?? []).toSorted(),
      ]),
      files: plan.addonFiles,
    },
  };
}

/** What `up` would do. It changes nothing. */
export function preview(target: StackTarget, options: PreviewOptions = {}): Promise<Review> {
  return Session.during(target, options, async (session) => {
    const document = documentOf(session.source);
    // Checked here first, where an error can name its line and costs no engine.
    session.specIn(document);
    return reviewUp(session, document, await session.readState(), options.refresh);
  });
}
