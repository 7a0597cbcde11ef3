/** Whether a stack still rests on what it was applied to. A cluster that is made anew or restored has lost objects. */
import { digestOf } from "../../model/digest.js";
import type { StackState } from "../state.js";
import { type Fleet, type FleetMember, withDependencies } from "./file.js";
import type { StackRecord } from "./ledger.js";

/** It changes when the stack is destroyed and made again, or its cluster is restored, and with nothing else. */
export function lifeOf(state: StackState | undefined): string {
  const resources = state?.resources ?? [];
  const root = resources.find(({ type }) => type === "pulumi:pulumi:Stack");
  return digestOf([root?.created, state?.previous.restoredIn]);
}

/** The life of each stack that `member` rests on, also through others, by id. `lives` is by id too. */
export function foundationsOf(
  fleet: Fleet,
  member: FleetMember,
  lives: Map<string, string>,
): Record<string, string> {
  const below = withDependencies(fleet, [member]).map(({ id }) => id);
  return Object.fromEntries([...lives].filter(([id]) => id !== member.id && below.includes(id)));
}

/** Why the stack's state can't be trusted without a refresh, or nothing if it can. */
export function reasonToRefresh(
  record: StackRecord | undefined,
  now: Record<string, string>,
): string | undefined {
  const renewed = Object.keys(now).filter((id) => (record?.foundations?.[id] ?? now[id]) !== now[id]);
  return renewed.length > 0 ? `${renewed.join(" and ")} was made anew or restored` : undefined;
}
