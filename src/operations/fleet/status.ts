import { loadFleet } from "./file.js";
import { Ledger, type StackRecord } from "./ledger.js";
import { blankRecord, droppedMessage, droppedOf } from "./records.js";
import { type FleetTarget, variablesOf } from "./runner.js";

export interface StackStatus extends Omit<StackRecord, "applied" | "dependsOn"> {
  /** It is no longer in the file. */
  dropped: boolean;
}

/** Each stack's record, as every machine sees it. It starts no engine. */
export async function fleetStatus(target: FleetTarget = {}): Promise<StackStatus[]> {
  const fleet = loadFleet(target.file);
  return Ledger.during(fleet, variablesOf(target), async (ledger) => {
    const records = await ledger.all();
    const statusOf = async (id: string, found: StackRecord, dropped: boolean): Promise<StackStatus> => {
      const unclaimed = found.status === "running" && !(await ledger.holder(id));
      // A record that says "running" and has no claim is read again, because the run may have ended in between.
      const {
        applied: _applied,
        dependsOn: _dependsOn,
        ...record
      } = (unclaimed && (await ledger.read(id))) || found;
      const died = unclaimed && record.status === "running";
      return {
        ...record,
        name: found.name,
        dropped,
        ...(died && { status: "failed", message: "its runner stopped without a word" }),
        ...(dropped && { message: droppedMessage(fleet, id) }),
      };
    };
    const listed = fleet.members.map((member) => {
      const awaited = fleet.members.filter(
        ({ name, id }) => member.dependsOn.includes(name) && records.get(id)?.status !== "completed",
      );
      const blank = {
        ...blankRecord(member),
        ...(awaited.length > 0 && {
          message: `for the dependency ${awaited.map(({ name }) => name).join(", ")}`,
        }),
      };
      return statusOf(member.id, { ...(records.get(member.id) ?? blank), name: member.name }, false);
    });
    return Promise.all([
      ...listed,
      ...[...droppedOf(fleet, records)].map(([id, record]) => statusOf(id, record, true)),
    ]);
  });
}
