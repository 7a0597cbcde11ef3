/** Why a stack of a fleet runs. A preview and an `up` ask the same question. */
import type { Session } from "../session.js";
import type { StackState } from "../state.js";
import { opened } from "./encryption.js";
import type { FleetMember } from "./file.js";
import { reasonToRun } from "./fingerprint.js";
import { foundationsOf, reasonToRefresh } from "./foundations.js";
import type { StackRecord } from "./ledger.js";
import type { Runner } from "./runner.js";

export interface Look {
  member: FleetMember;
  record: StackRecord | undefined;
  state: StackState | undefined;
  /** The fingerprint of its program, config and inputs. */
  now: Parameters<typeof reasonToRun>[1];
}

/** There is no `reason` for a stack that is up to date. `isStale`: its state can't be trusted without a refresh. */
export async function whyRun(
  { fleet, lives }: Runner,
  session: Session,
  { member, record, state, now }: Look,
  refresh = false,
): Promise<{ reason?: string; isStale: boolean }> {
  const isEmpty = !state?.resources.length;
  const stale = isEmpty ? undefined : reasonToRefresh(record, foundationsOf(fleet, member, lives));
  const reason =
    stale ??
    reasonToRun(await opened(session, record?.applied), now) ??
    (isEmpty ? "it is empty" : refresh ? "a refresh is asked for" : undefined);
  return { reason, isStale: stale !== undefined };
}
