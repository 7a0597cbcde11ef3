import { reviewUp } from "../preview.js";
import { reportOf } from "../review/report.js";
import { rowsOfSteps } from "../review/resources.js";
import { highest } from "../review/review.js";
import type { Session } from "../session.js";
import { configure, isCluster, stackFileOf } from "./configure.js";
import { stacksToDestroy } from "./destroy.js";
import { type FleetMember, select, withDependencies } from "./file.js";
import { fingerprintOf } from "./fingerprint.js";
import { inOrder } from "./order.js";
import { whyRun } from "./reasons.js";
import { droppedMessage, droppedOf, refuseNamesake } from "./records.js";
import { referencesIn } from "./references.js";
import {
  type FleetOptions,
  type FleetTarget,
  inputsOf,
  Runner,
  type StackOutcome,
  type StackResult,
} from "./runner.js";
import { describeSteps, graphOf, withoutCopy } from "./up.js";

/** What `fleetUp` would run, each stack with today's outputs of the others. It changes nothing. */
export function fleetPreview(target: FleetTarget = {}, options: FleetOptions = {}): Promise<StackResult[]> {
  return Runner.during(target, options, async (runner) => {
    const { fleet, ledger } = runner;
    const members = withDependencies(fleet, select(fleet, options.stacks));
    const records = await ledger.all();
    refuseNamesake(fleet, records);
    await inOrder(graphOf(members), (name) =>
      runner.conclude(name, () =>
        runner.slot(() => previewMember(runner, members.find((each) => each.name === name) as FleetMember)),
      ),
    );
    for (const stack of stacksToDestroy(fleet, [], droppedOf(fleet, records))) {
      const { id, name } = stack;
      if (options.prune) await runner.conclude(name, () => runner.session(stack, previewPrune));
      else runner.results.push({ name, outcome: "dropped", message: droppedMessage(fleet, id) });
    }
  });
}

async function previewPrune(session: Session): Promise<StackOutcome> {
  session.useConfig(session.source.document);
  const isEmpty = !(await session.readState())?.resources.length;
  const steps = isEmpty ? [] : (await session.engine.previewDestroy()).steps;
  return { outcome: "previewed", message: `it is pruned: ${describeSteps(steps)}`, steps, risk: "high" };
}

function previewMember(runner: Runner, member: FleetMember): Promise<StackOutcome> {
  const { fleet, ledger, envVars, outputs, options, results } = runner;
  const changing = (name: string): boolean =>
    results.find((result) => result.name === name)?.outcome !== "unchanged";
  const taken = referencesIn(member.config, "", []).flatMap((each) =>
    "fromStack" in each && changing(each.fromStack) ? each : [],
  );
  return runner.session(member, async (session) => {
    const state = await session.readState();
    runner.handOn(member, state);
    const unknown = taken.find(
      ({ fromStack, output }) => outputs.get(fromStack)?.values[output] === undefined,
    );
    if (unknown)
      return {
        outcome: "waiting",
        message: `for the output ${unknown.output}, which ${unknown.fromStack} does not have yet`,
      };

    const inputs = await inputsOf(fleet, member, envVars, outputs);
    const now = await fingerprintOf(member, fleet.file, stackFileOf(session.source), inputs);
    const record = await ledger.read(member.id);
    const why = await whyRun(runner, session, { member, record, state, now }, options.refresh);
    const reason = why.isStale
      ? `${why.reason}, so a refresh comes first, and may find more to do`
      : why.reason;
    if (!reason) {
      const producers = [...new Set(taken.map(({ fromStack }) => fromStack))].join(", ");
      return {
        outcome: "unchanged",
        message: producers ? `it runs if the outputs of ${producers} change` : "up to date",
      };
    }

    const engine = state ? session.engine : await session.rehearsal();
    const document = await configure(session, inputs, engine);
    if (!isCluster(session.source, inputs.config)) {
      const { steps } = await engine.previewSteps();
      return {
        outcome: "previewed",
        message: `${reason}: ${describeSteps(steps)}`,
        steps,
        risk: highest(rowsOfSteps(steps)),
      };
    }
    const review = await reviewUp(session, document, state, options.refresh).catch((error) => {
      throw withoutCopy(error, session, fleet.file);
    });
    return {
      outcome: "previewed",
      message: `${reason}: ${reportOf(review).summary}`,
      review,
      risk: review.risk,
    };
  });
}
