import { OVERTAKEN } from "../../components/watch-request.js";
import { InputError } from "../../model/errors.js";
import { RISKS, type WatchRequest } from "../../model/plan.js";
import type { NodeRecord } from "../../model/roster.js";
import type { Spec } from "../../model/spec.js";
import { Engine } from "../engine/engine.js";
import { LockedError, RefusedError } from "../errors.js";
import { holdingAddons } from "../held-addons.js";
import { type HookRun, runHook, withoutHooks } from "../hooks.js";
import { readyState } from "../recovery/recover.js";
import { type NodeChange, reviewPlan } from "../review/review.js";
import { isOurs, type Step } from "../review/steps.js";
import { limitedTo } from "../reviewed-changes.js";
import type { Session } from "../session.js";
import { documentOf } from "../source.js";
import type { StackState } from "../state.js";
import { withNodeHooks } from "../up.js";
import { unappliedEdits } from "./edits.js";
import type { WatchSituation } from "./situation.js";

/** Whether another run came first. That is no failure: the next round decides again. */
export function isOvertaken(error: unknown): boolean {
  return (
    error instanceof LockedError || (error instanceof InputError && error.problems[0]?.message === OVERTAKEN)
  );
}

const REMEDY = "Apply that with `drover up`, or take it back. Until then watch changes nothing.";

function engineWith(session: Session, state: StackState, watchRequest: WatchRequest): Engine {
  const { setup } = session.engine;
  const env = {
    ...setup.env,
    ...holdingAddons(session, state),
    DROVER_WATCH_REQUEST: JSON.stringify(watchRequest),
  };
  return new Engine({ ...setup, env });
}

/** Whether a change to a node is one that watch's request, or watch's unfinished run, account for. */
function isRequested(
  { node, action }: NodeChange,
  { group, role }: Partial<NodeRecord>,
  watchRequest: WatchRequest,
  { spec, underway }: WatchSituation,
): boolean {
  if (action === "update" || watchRequest.replace.includes(node) || underway.includes(node)) return true;
  if (action === "restart") return watchRequest.renew && role === "master";
  return (
    (action === "create" || action === "delete") &&
    spec.groups.some(({ name, autoscale }) => name === group && autoscale)
  );
}

/** Those of the program around the cluster, and of providers, whose settings come from today's stack file. */
function foreignSteps(steps: Step[]): Step[] {
  return steps.filter(
    (step) =>
      !isOurs(step) &&
      step.type !== "pulumi:pulumi:Stack" &&
      !(step.type.startsWith("pulumi:providers:") && step.op !== "update" && step.op !== "replace"),
  );
}

/** The cluster is planned from its applied config, but the program and the release of drover are today's. */
async function refuseStrays(
  session: Session,
  state: StackState,
  watchRequest: WatchRequest,
  situation: WatchSituation,
): Promise<NodeChange[]> {
  const { plan, transcript } = await engineWith(session, state, watchRequest).preview();
  const records = new Map([...plan.roster.nodes, ...plan.leaving].map((record) => [record.name, record]));
  const { changes } = reviewPlan(plan, transcript.steps);
  const strays = changes
    .filter((change) => !isRequested(change, records.get(change.node) ?? {}, watchRequest, situation))
    .map(({ node, action, reason }) => `${action} ${node} (${reason})`);
  if (foreignSteps(transcript.steps).length > 0) {
    // What follows from the request, such as a DNS record for a new node, is absent from a preview without it.
    const { steps } = await engineWith(session, state, {
      ...watchRequest,
      groups: {},
      replace: [],
      renew: false,
    }).previewSteps();
    strays.push(...foreignSteps(steps).map(({ op, name }) => `${op} ${name}`));
  }
  if (strays.length > 0) throw new RefusedError(`the run would also ${strays.join(", ")}`, REMEDY);
  return changes;
}

/** Hooks are commands for this machine, so they never come from the state. They run only as they were applied. */
function withHooks(session: Session, applied: Spec): Spec {
  const { beforeUp, afterUp, nodeAdded, nodeRemoved } = applied.hooks;
  if ([beforeUp, afterUp, nodeAdded, nodeRemoved].flat().length === 0) return applied;
  const hooks = session.specIn(documentOf(session.source))?.hooks;
  if (!hooks) return withoutHooks(applied);
  if (unappliedEdits({ ...applied, hooks }, applied).length > 0)
    throw new RefusedError("the hooks in the stack file are not those that were applied", REMEDY);
  return { ...applied, hooks };
}

/** Applies a request that was decided on `seen`, and nothing else. `begin` is called once it has passed review. */
export async function applyRequest(
  session: Session,
  seen: StackState,
  watchRequest: WatchRequest,
  situation: WatchSituation,
  begin: () => Promise<void>,
): Promise<void> {
  const state = await readyState(session, {});
  if (state?.digest !== seen.digest) throw new RefusedError(OVERTAKEN, "It is decided again.");
  const spec = withHooks(session, situation.spec);
  const changes = await refuseStrays(session, seen, watchRequest, situation);
  const risk = RISKS.findLast((each) => changes.some((change) => change.risk === each)) ?? "none";
  const run: HookRun = { spec, risk, startedBy: "watch" };
  await runHook(session, run, "beforeUp");
  await begin();
  await withNodeHooks(session, run, state, () =>
    engineWith(session, seen, watchRequest).up(limitedTo(session, changes)),
  );
  await runHook(session, run, "afterUp");
}
