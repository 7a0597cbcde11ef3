import type { NodeRecord } from "../../model/roster.js";
import { EngineError } from "../errors.js";
import { isMachine, isRule, nodeOf } from "../review/steps.js";
import type { Session } from "../session.js";
import type { StackState } from "../state.js";

/**
 * The provider fails to delete a VM that is gone, or to edit a rule that went with it, so the state must learn of it first.
 * It also learns which disks each VM has. Returns whether all of them could be read.
 */
export async function forgetVanished(
  session: Session,
  state: StackState | undefined,
  nodes: Pick<NodeRecord, "name">[] | "all",
): Promise<boolean> {
  const names =
    nodes === "all" ? undefined : new Set(nodes.map(({ name }) => `${state?.chosen?.prefix}${name}`));
  const isWanted = (node: string | undefined): boolean => node !== undefined && (names?.has(node) ?? true);
  const resources = state?.resources ?? [];
  const machines = resources
    .filter((resource) => isMachine(resource) && isWanted(nodeOf(resource.urn, resource.parent)))
    .map(({ urn }) => urn);
  if (machines.length === 0) return true;
  const rules = resources
    .filter((resource) => isRule(resource) && resource.dependencies?.some((urn) => machines.includes(urn)))
    .map(({ urn }) => urn);
  session.announce("Checking which VMs still exist");
  try {
    await session.engine.refresh([...machines, ...rules]);
    return true;
  } catch (error) {
    // A VM on a dead host can't be read. What the refresh learnt of the others is kept.
    if (!(error instanceof EngineError)) throw error;
    session.warn(error.message);
    return false;
  }
}
