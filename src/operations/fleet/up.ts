import { InputError, messageOf } from "../../model/errors.js";
import { CancelledError, RefusedError } from "../errors.js";
import { readyState } from "../recovery/recover.js";
import { reportOf } from "../review/report.js";
import type { Step } from "../review/steps.js";
import type { Session } from "../session.js";
import { applyDocument } from "../up.js";
import { configure, isCluster, stackFileOf } from "./configure.js";
import { destroyStacks, stacksToDestroy } from "./destroy.js";
import { isSealed, sealed } from "./encryption.js";
import { type FleetMember, select, withDependencies } from "./file.js";
import { fingerprintOf } from "./fingerprint.js";
import { foundationsOf } from "./foundations.js";
import type { StackRecord } from "./ledger.js";
import { type Graph, inOrder } from "./order.js";
import { whyRun } from "./reasons.js";
import { blankRecord, droppedMessage, droppedOf, idsOf, recorded, refuseNamesake } from "./records.js";
import type { Inputs } from "./references.js";
import {
  type FleetOptions,
  type FleetTarget,
  inputsOf,
  Runner,
  type StackOutcome,
  type StackResult,
} from "./runner.js";

export function graphOf(members: FleetMember[]): Graph {
  return new Map(members.map(({ name, dependsOn }) => [name, dependsOn]));
}

export function describeSteps(steps: Step[]): string {
  const real = steps.filter(({ type }) => type !== "pulumi:pulumi:Stack");
  const parts = (["create", "update", "replace", "delete"] as const).flatMap((op) => {
    const { length } = real.filter((step) => step.op === op);
    return length > 0 ? `${op} ${length}` : [];
  });
  return parts.join(", ") || "no resource changes";
}

/** Applies each stack whose program, config or inputs have changed, after those that it depends on. */
export function fleetUp(target: FleetTarget = {}, options: FleetOptions = {}): Promise<StackResult[]> {
  return Runner.during(target, options, async (runner) => {
    const { fleet, ledger } = runner;
    const members = withDependencies(fleet, select(fleet, options.stacks));
    const records = await ledger.all();
    refuseNamesake(fleet, records);
    const dropped = droppedOf(fleet, records);
    const asked = {
      apply: members.map(({ name }) => name),
      destroy: options.prune ? [...dropped.keys()] : [],
    };
    if (asked.destroy.length > 0 && (options.maxRisk ?? "high") !== "high") {
      throw new RefusedError(
        `pruning destroys ${asked.destroy.join(", ")}, which is of high risk, and at most ${options.maxRisk} is allowed`,
        "Leave --prune out, or raise --max-risk.",
        "too-risky",
      );
    }
    if (options.confirm && !(await options.confirm(asked)))
      throw new RefusedError("not confirmed", "Nothing was changed.", "not-confirmed");

    await inOrder(graphOf(members), (name, unmet) => {
      const member = members.find((each) => each.name === name) as FleetMember;
      return runner.conclude(name, () =>
        runner.claimed(member, () =>
          unmet.length > 0
            ? holdBack(runner, member, unmet)
            : takeTurn(runner, member, records.get(member.id)),
        ),
      );
    });
    if (options.prune) return destroyStacks(runner, stacksToDestroy(fleet, [], dropped));
    for (const [id, { name }] of dropped)
      runner.results.push({ name, outcome: "dropped", message: droppedMessage(fleet, id) });
  });
}

/** Notes why a stack did not run. What its last run left stands. */
async function note(
  { ledger }: Runner,
  member: FleetMember,
  status: "waiting" | "failed",
  message: string,
): Promise<void> {
  const record = (await ledger.read(member.id)) ?? blankRecord(member);
  if (record.status !== "deleted") await ledger.write(member.id, { ...record, status, message });
}

async function holdBack(runner: Runner, member: FleetMember, unmet: string[]): Promise<StackOutcome> {
  const message = `for the dependency ${unmet.join(", ")}`;
  await note(runner, member, "waiting", message);
  return { outcome: "waiting", message };
}

/** `seen` is its record when the command began. */
function takeTurn(runner: Runner, member: FleetMember, seen: StackRecord | undefined): Promise<StackOutcome> {
  const { fleet, ledger, envVars, outputs, options } = runner;
  const { id, name } = member;
  return runner.session(member, async (session) => {
    const look = async () => {
      const inputs = await inputsOf(fleet, member, envVars, outputs);
      return {
        inputs,
        now: await fingerprintOf(member, fleet.file, stackFileOf(session.source), inputs),
        state: await session.readState(),
      };
    };
    const { inputs, now, state } = await runner.retrying(name, look).catch(async (error) => {
      if (!(error instanceof CancelledError)) await note(runner, member, "failed", messageOf(error));
      throw error;
    });
    const record = { ...((await ledger.read(id)) ?? blankRecord(member)), name };
    const dependsOn = idsOf(fleet, member.dependsOn);
    const ranMeanwhile = record.generation > (seen?.generation ?? 0);
    const foundations = foundationsOf(fleet, member, runner.lives);
    // Where the record does not say what the stack rested on, as after a first run that failed, that may have changed.
    const inDoubt = Boolean(state?.resources.length) && !record.foundations && dependsOn.length > 0;
    const { reason, isStale } = await whyRun(
      runner,
      session,
      { member, record, state, now },
      options.refresh && !ranMeanwhile,
    );
    const forRecord = async () =>
      inputs.secrets.length > 0 ? sealed(session, stackFileOf(session.source), now) : now;
    if (!reason) {
      const applied = record.applied && isSealed(record.applied) ? record.applied : await forRecord();
      const message = record.status === "completed" ? record.message : "up to date";
      await ledger.write(id, { ...record, dependsOn, foundations, status: "completed", message, applied });
      runner.handOn(member, state);
      return { outcome: "unchanged", message: `generation ${record.generation} is up to date` };
    }

    runner.say(name, `running: ${reason}`);
    // The earlier dependencies stay on record until the run has succeeded, because the stack's resources may still
    // rest on them.
    const start = {
      ...record,
      message: reason,
      dependsOn: [...new Set([...record.dependsOn, ...dependsOn])],
    };
    let exists = state !== undefined;
    const { message } = await recorded(ledger, id, start, () =>
      runner.retrying(name, async () => {
        if (!exists) await session.createStack();
        exists = true;
        const message = await apply(runner, session, inputs, Boolean(options.refresh || isStale || inDoubt));
        runner.handOn(member, await session.readState());
        return { status: "completed", message, dependsOn, foundations, applied: await forRecord() };
      }),
    );
    return { outcome: "applied", message };
  });
}

async function apply(
  { options, fleet }: Runner,
  session: Session,
  inputs: Inputs,
  refresh: boolean,
): Promise<string> {
  const { maxRisk } = options;
  const document = await configure(session, inputs);
  if (!isCluster(session.source, inputs.config)) {
    if (refresh) await session.engine.refreshByProgram();
    return describeSteps((await session.engine.up()).steps);
  }
  try {
    document.spec();
    const state = await readyState(session, {});
    return reportOf(
      (await applyDocument(session, document, state, { ...session.options, refresh, maxRisk })).review,
    ).summary;
  } catch (error) {
    throw withoutCopy(error, session, fleet.file);
  }
}

/**
 * Points an error's problems away from the private copy of the stack file, whose path and lines mean nothing to the
 * user.
 */
export function withoutCopy(error: unknown, { scratch, source }: Session, fleetFile: string): unknown {
  if (!(error instanceof InputError) || !error.problems.some(({ file }) => file?.startsWith(scratch)))
    return error;
  return new InputError(
    error.problems.map((problem) => {
      const site = problem.file?.startsWith(scratch) && /environments[\\/].*$/.exec(problem.file)?.[0];
      if (site) return { ...problem, file: `${source.dir}/${site}` };
      return problem.file?.startsWith(scratch)
        ? { ...problem, file: `${source.file} or ${fleetFile}`, line: undefined }
        : problem;
    }),
  );
}
