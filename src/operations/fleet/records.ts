import { basename } from "node:path";
import { messageOf } from "../../model/errors.js";
import { RefusedError } from "../errors.js";
import type { Fleet, FleetMember } from "./file.js";
import type { Ledger, StackRecord } from "./ledger.js";

export function idsOf({ members }: Fleet, names: string[]): string[] {
  return members.filter(({ name }) => names.includes(name)).map(({ id }) => id);
}

export function blankRecord({
  name,
  project,
  stack,
}: Pick<FleetMember, "name" | "project" | "stack">): StackRecord {
  return {
    name,
    project,
    stack,
    dependsOn: [],
    status: "waiting",
    generation: 0,
    message: "it has not run yet",
  };
}

export function mayHaveResources({ status, generation }: StackRecord): boolean {
  return generation > 0 && status !== "deleted";
}

/** The stacks that the fleet made and that its file no longer lists, by id. */
export function droppedOf(fleet: Fleet, records: Map<string, StackRecord>): Map<string, StackRecord> {
  const listed = new Set(fleet.members.map(({ id }) => id));
  return new Map([...records].filter(([id, record]) => !listed.has(id) && mayHaveResources(record)));
}

export function droppedMessage(fleet: Fleet, id: string): string {
  return `${id} is no longer in ${basename(fleet.file)}; --prune destroys it`;
}

/** Two files with one name share their records, and each would take the other's stacks for dropped. */
export function refuseNamesake(fleet: Fleet, records: Map<string, StackRecord>): void {
  const dropped = [...droppedOf(fleet, records).keys()];
  const { name, file, members } = fleet;
  if (dropped.length === 0 || members.length === 0 || members.some(({ id }) => records.has(id))) return;
  throw new RefusedError(
    `the backend has a fleet named ${name} that shares no stack with ${basename(file)}: ${dropped.join(", ")}`,
    "If that is another fleet, give this one a `name` of its own. If it is this one, list one of those stacks again, and drop it in a later run.",
  );
}

/** Records a run as running, and then as failed or with what `work` returns. The caller holds the claim. */
export async function recorded(
  ledger: Ledger,
  id: string,
  before: StackRecord,
  work: () => Promise<Pick<StackRecord, "status" | "message"> & Partial<StackRecord>>,
): Promise<StackRecord> {
  const running: StackRecord = {
    ...before,
    status: "running",
    generation: before.generation + 1,
    startedAt: new Date().toISOString(),
    finishedAt: undefined,
    applied: undefined,
  };
  const finish = async (end: Partial<StackRecord>): Promise<StackRecord> => {
    const record = { ...running, ...end, finishedAt: new Date().toISOString() };
    await ledger.write(id, record);
    return record;
  };
  await ledger.write(id, running);
  return work().then(finish, async (error) => {
    await finish({ status: "failed", message: messageOf(error).slice(0, 2000) });
    throw error;
  });
}
