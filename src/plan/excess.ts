import { type Change, GRAVITY, RISKS } from "../model/plan.js";

export type ReviewedChange = Pick<Change, "node" | "action" | "risk">;

/** The changes that go beyond those of a review: to another node, of a graver kind, or at a higher risk. */
export function excessOver(changes: Change[], reviewed: ReviewedChange[]): Change[] {
  const shown = new Map(reviewed.map((change) => [change.node, change]));
  return changes.filter(({ node, action, risk }) => {
    const limit = shown.get(node);
    if (!limit) return true;
    return (
      GRAVITY.indexOf(action) > GRAVITY.indexOf(limit.action) ||
      RISKS.indexOf(risk) > RISKS.indexOf(limit.risk)
    );
  });
}
