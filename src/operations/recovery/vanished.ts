import type { NodeRecord } from "../../model/roster.js";
import { EngineError } from "../errors.js";
import { isMachine, nodeOf } from "../review/steps.js";
import type { Session } from "../session.js";
import type { StackState } from "../state.js";

/** The provider fails to delete a VM that is gone, so the state must learn of it first. */
export async function forgetVanished(
  session: Session,
  state: StackState | undefined,
  nodes: Pick<NodeRecord, "name">[],
): Promise<void> {
  const names = new Set(nodes.map(({ name }) => name));
  const machines = state?.resources
    .filter(isMachine)
    .filter(({ urn, parent }) => names.has(nodeOf(urn, parent) ?? ""));
  if (!machines?.length) return;
  session.announce("Checking which VMs still exist");
  await session.engine.refresh(machines.map(({ urn }) => urn)).catch((error: unknown) => {
    // A VM on a dead host can't be read. What the refresh learnt of the others is kept.
    if (!(error instanceof EngineError)) throw error;
    session.warn(error.message);
  });
}
