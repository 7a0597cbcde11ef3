import { dirname } from "node:path";
import { destroyIn } from "../destroy.js";
import { RefusedError } from "../errors.js";
import type { Session } from "../session.js";
import { configure, isCluster } from "./configure.js";
import { type Fleet, type FleetMember, select } from "./file.js";
import type { StackRecord } from "./ledger.js";
import { findCycle, inOrder, reversed } from "./order.js";
import {
  blankRecord,
  droppedMessage,
  droppedOf,
  idsOf,
  mayHaveResources,
  recorded,
  refuseNamesake,
} from "./records.js";
import {
  type FleetOptions,
  type FleetTarget,
  inputsOf,
  Runner,
  type StackOutcome,
  type StackResult,
} from "./runner.js";

/** A stack to destroy. One that was dropped from the file has no member, and needs none of its old files. */
interface StackToDestroy extends Pick<FleetMember, "name" | "id" | "project" | "stack" | "dir"> {
  needs: string[];
  member?: FleetMember;
}

export function stacksToDestroy(
  fleet: Fleet,
  members: FleetMember[],
  dropped: Map<string, StackRecord>,
): StackToDestroy[] {
  return [
    ...members.map((member) => ({ ...member, needs: idsOf(fleet, member.dependsOn), member })),
    ...[...dropped].map(([id, { name, project, stack, dependsOn }]) => ({
      id,
      name,
      project,
      stack,
      dir: dirname(fleet.file),
      needs: dependsOn,
    })),
  ];
}

/** Destroys stacks, each after those that depend on it. It refuses while one that stays depends on one that goes. */
export function fleetDestroy(target: FleetTarget = {}, options: FleetOptions = {}): Promise<StackResult[]> {
  return Runner.during(target, options, async (runner) => {
    const { fleet, ledger } = runner;
    const records = await ledger.all();
    refuseNamesake(fleet, records);
    const dropped = droppedOf(fleet, records);
    const toDestroy = stacksToDestroy(
      fleet,
      select(fleet, options.stacks),
      options.prune ? dropped : new Map(),
    );
    await refuseDependents(runner, toDestroy, stacksToDestroy(fleet, fleet.members, dropped));
    const asked = { apply: [], destroy: toDestroy.map(({ id }) => id) };
    if (options.confirm && !(await options.confirm(asked)))
      throw new RefusedError("not confirmed", "Nothing was changed.", "not-confirmed");
    await destroyStacks(runner, toDestroy);
    if (options.prune) return;
    for (const [id, { name }] of dropped)
      runner.results.push({ name, outcome: "dropped", message: droppedMessage(fleet, id) });
  });
}

/**
 * Refuses to destroy a stack that a remaining one depends on. It asks the state, since a stack may have been made
 * without the fleet.
 */
async function refuseDependents(
  runner: Runner,
  toDestroy: StackToDestroy[],
  all: StackToDestroy[],
): Promise<void> {
  for (const other of all.filter(({ id }) => !toDestroy.some((each) => each.id === id))) {
    const needed = toDestroy.find(({ id }) => other.needs.includes(id));
    if (!needed || !(await runner.session(other, (session) => session.readState()))?.resources.length)
      continue;
    throw new RefusedError(
      `${needed.name} can't be destroyed while ${other.name} depends on it`,
      other.member
        ? `Destroy ${other.name} first, or name both.`
        : `${other.name} is no longer in the file: add --prune.`,
    );
  }
}

export async function destroyStacks(runner: Runner, toDestroy: StackToDestroy[]): Promise<void> {
  const records = await runner.ledger.all();
  // What a stack was last applied with counts too, unless the file has turned that dependency around.
  const graph = new Map(
    toDestroy.map(({ id, needs }) => [id, [...needs, ...(records.get(id)?.dependsOn ?? [])]]),
  );
  const cycle = findCycle(graph);
  if (cycle) {
    throw new RefusedError(
      `the file and the last runs disagree on the order: ${cycle.join(" -> ")}`,
      "Apply the file with `drover fleet up` first, or put the earlier dependencies back.",
    );
  }
  await inOrder(reversed(graph), (id, unmet) => {
    const stack = toDestroy.find((each) => each.id === id) as StackToDestroy;
    return runner.conclude(stack.name, async () =>
      unmet.length > 0
        ? { outcome: "waiting", message: `for its dependent ${unmet.join(", ")}` }
        : runner.claimed(stack, () => takeTurn(runner, stack)),
    );
  });
}

async function takeTurn(runner: Runner, stack: StackToDestroy): Promise<StackOutcome> {
  const { ledger } = runner;
  const { id, name, member } = stack;
  const records = await ledger.all();
  const dependent = [...records.values()].find(
    (other) => mayHaveResources(other) && other.dependsOn.includes(id),
  );
  if (dependent) {
    throw new RefusedError(
      `${dependent.name} still depends on it`,
      `Apply or destroy ${dependent.name} with \`drover fleet\` first.`,
    );
  }
  const record = records.get(id) ?? blankRecord(stack);
  return runner.session(stack, async (session) => {
    const state = await session.readState();
    if (!state?.resources.length && record.status === "deleted")
      return { outcome: "unchanged", message: "already deleted" };
    const { message } = await recorded(
      ledger,
      id,
      { ...record, message: "it is being destroyed" },
      async () => {
        if (!state?.resources.length)
          return { status: "deleted", message: "it had no resources", dependsOn: [] };
        await runner.retrying(name, () => tearDown(runner, session, member, state.roster !== undefined));
        return { status: "deleted", message: "destroyed", dependsOn: [] };
      },
    );
    if (!member) await ledger.forget(id);
    return { outcome: "deleted", message };
  });
}

/** A cluster's hooks and `protect` are in its config. Other stacks have all that a destroy needs in their state. */
async function tearDown(
  { fleet, envVars }: Runner,
  session: Session,
  member: FleetMember | undefined,
  hasCluster: boolean,
): Promise<unknown> {
  session.useConfig(session.source.document);
  if (!hasCluster) return session.engine.destroy();
  if (member && isCluster(session.source, member.config))
    await configure(session, await inputsOf(fleet, member, envVars));
  else session.source.document = undefined;
  return destroyIn(session, session.options);
}
