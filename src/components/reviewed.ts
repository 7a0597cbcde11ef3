import { readFileSync } from "node:fs";
import { InputError } from "../model/errors.js";
import type { Plan } from "../model/plan.js";
import { excessOver } from "../plan/excess.js";
import { REVIEWED_CHANGES } from "../state/names.js";

/** vCenter may have changed since `drover up` made its review. The run then does nothing, rather than more than was shown. */
export function refuseExcess({ changes }: Plan, isRestore = false): void {
  const file = process.env[REVIEWED_CHANGES];
  const excess = file ? excessOver(changes, JSON.parse(readFileSync(file, "utf8"))) : [];
  if (excess.length === 0) return;
  // A restore is reviewed without secrets or vCenter, so a second review would show no more than the first.
  const next = isRestore
    ? "Take that edit out of the stack file, and apply it after the restore."
    : "Review it again.";
  throw new InputError(
    excess.map(({ node, action, reason }) => ({
      message: `the run would ${action} ${node} (${reason}), which its review did not show`,
      remedy: `Nothing was changed. ${next}`,
    })),
  );
}
