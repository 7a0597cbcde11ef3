import { withTokenForJwt } from "../clients/vault/lifetime.js";
import { Glance } from "../health/glance.js";
import { sentenceOf } from "../health/sight.js";
import { digestOf } from "../model/digest.js";
import { InputError, messageOf, OperationError } from "../model/errors.js";
import { REVIEWED_FILES } from "../state/names.js";
import { type ApplyOptions, type ApplyResult, approve, type ResultFor } from "./approval.js";
import { forgetChartErrors, holdsChartErrors } from "./chart-errors.js";
import type { StackDocument } from "./document.js";
import { holdingAddons } from "./held-addons.js";
import { type HookRun, runHook, runNodeHooks } from "./hooks.js";
import { reviewUp } from "./preview.js";
import { readyState } from "./recovery/recover.js";
import { spareDeletedRules } from "./recovery/rules.js";
import { forgetVanished } from "./recovery/vanished.js";
import type { Review } from "./review/review.js";
import { refuseIfMoved, refuseIfOutdated, whatMoved } from "./review/saved.js";
import { failAfterFirstRun, refuseUnreviewed } from "./review/second-run.js";
import { limitedTo } from "./reviewed-changes.js";
import { Session } from "./session.js";
import { documentOf, type StackTarget } from "./source.js";
import { previousIn, type StackState } from "./state.js";
import { upPastDetachedVolumes } from "./volumes.js";

export interface UpOptions extends ApplyOptions {
  /** First brings the state up to date with vCenter and the cluster, and reports what had drifted. */
  refresh?: boolean;
  /** What `preview` returned. Exactly that is applied, or nothing. */
  reviewed?: Review;
}

/** Makes the cluster what its config says. */
export function up<Options extends UpOptions = object>(
  target: StackTarget,
  options?: Options,
): Promise<ResultFor<Options>>;
export function up(target: StackTarget, options: UpOptions = {}): Promise<ApplyResult> {
  return Session.during(target, options, async (session) => {
    const document = documentOf(session.source);
    session.specIn(document);
    return applyDocument(session, document, await readyState(session, options), options);
  });
}

/** Reviews `document`, which is the source's or an edit of it, and once it is approved saves and applies it. */
export async function applyDocument(
  session: Session,
  document: StackDocument,
  found: StackState | undefined,
  options: UpOptions,
): Promise<ApplyResult> {
  const { reviewed, refresh, dryRun } = options;
  session.specIn(document);
  if (reviewed) refuseIfOutdated(reviewed);

  const refreshed = refresh && found && !dryRun ? await refreshState(session) : undefined;
  const state = refreshed?.state ?? found;
  const review = await reviewUp(session, document, state, refresh && dryRun);
  if (refreshed) review.drift = refreshed.drift;
  if (reviewed)
    refuseIfMoved(
      reviewed.fingerprint,
      review.fingerprint ?? {},
      whatMoved(reviewed, review, previousIn(state).byWatch),
    );
  if (!(await approve(review, options))) return { applied: false, review };
  // With no API to say which volumes are attached, vCenter is asked, and the provider then detaches them.
  const unguarded = state?.roster?.cluster.fixed.bootstrap === "none" ? review.changes : [];
  const going = unguarded.filter(({ action }) => action === "delete" || action === "replace");
  const gone = [...(review.vanished ?? []), ...going.map(({ node }) => node)].map((name) => ({ name }));
  const prepare = async (): Promise<void> => {
    await forgetVanished(session, state, gone);
    if (review.goneObjects) await session.engine.refresh(review.goneObjects);
  };
  const env = limitedTo(session, review.changes);
  const config = review.secondRun && configDigestOf(document);
  const result = await carryOut(session, document, state, review, { ...options, prepare, env });
  if (!review.secondRun) return result;

  const saved = document.asSaved();
  const confirm = (second: Review): boolean => {
    refuseUnreviewed(review, second, saved.isEditedMeanwhile || configDigestOf(saved) !== config);
    return true;
  };
  const again = { ...options, reviewed: undefined, refresh: false, confirm };
  const second = await applyDocument(session, saved, await session.readState(), again)
    .catch(failAfterFirstRun)
    .catch(withConfigOf(saved));
  return { ...second, review };
}

function configDigestOf(document: StackDocument): string | undefined {
  return document.hasCluster ? digestOf(document.spec()) : undefined;
}

/** Applies what has been approved, unless config or state have moved since its review. */
export async function carryOut(
  session: Session,
  document: StackDocument,
  state: StackState | undefined,
  review: Review,
  options: ApplyOptions & { env?: Record<string, string>; prepare?: () => Promise<unknown> },
): Promise<ApplyResult> {
  const spec = session.specIn(document);
  const run = spec && { spec, risk: review.risk };
  if (run) await runHook(session, run, "beforeUp");
  // A person or a hook may have taken long.
  const current = options.confirm || spec?.hooks.beforeUp.length ? await session.readState() : state;
  refuseIfMoved(review.fingerprint, { config: document.digest(), state: current?.digest ?? "none" });
  const after = await withNodeHooks(session, run, state, async () => {
    const undo = document.save();
    if (!state) await session.createStack();
    await spareDeletedRules(session, state);
    await options.prepare?.();
    session.announce("Applying");
    // The program itself compares the add-ons' files with the review. A restore's review does not cover them.
    const files = review.fingerprint?.files;
    const addons = files ? { [REVIEWED_FILES]: files } : holdingAddons(session, state);
    const apply = (login = {}): Promise<void> =>
      upPastDetachedVolumes(session, { ...options.env, ...addons, ...login });
    const vault = (spec ?? state?.spec)?.environment.vault;
    const variables = { ...process.env, ...session.source.envVars };
    await (vault ? withTokenForJwt(vault, variables, apply) : apply()).catch(async (error) => {
      // After a failure the edit stays, so that `up` can go on with it. A refusal has touched nothing.
      if (error instanceof InputError) undo();
      else await forgetChartErrors(session, state).catch((second) => session.warn(messageOf(second)));
      throw error;
    });
  }).catch(withConfigOf(document));
  // A plain `pulumi up` may have left one.
  if (holdsChartErrors(state)) await forgetChartErrors(session, state);
  if (run) await runHook(session, run, "afterUp").catch(withConfigOf(document));
  return {
    applied: true,
    review,
    problems: await problemsAfter(after),
    outputs: after?.outputs,
    ...(document.config && { config: document.config }),
  };
}

/** An edit of an object is saved nowhere, so the error of its run carries it. Without it, the next `up` would take the edit back. */
function withConfigOf({ config }: StackDocument): (error: unknown) => never {
  return (error) => {
    // It may hold secrets, and errors get logged.
    if (config && error instanceof OperationError && !Object.hasOwn(error, "config"))
      Object.defineProperty(error, "config", { value: config });
    throw error;
  };
}

/** A run with nothing left to do has not yet shown that the cluster works. */
async function problemsAfter(state: StackState | undefined): Promise<string[]> {
  const glance = Glance.at(previousIn(state));
  return ((await glance?.verdict(false)) ?? []).map(sentenceOf);
}

async function refreshState(session: Session): Promise<{ state?: StackState; drift: Review["drift"] }> {
  session.announce("Refreshing");
  session.useConfig(session.source.document);
  const { drift } = await session.engine.refresh();
  return { drift, state: await session.readState() };
}

/** Runs the engine, then the hooks for the nodes that came and went, even if it failed halfway. */
export async function withNodeHooks(
  session: Session,
  hooks: HookRun | undefined,
  before: StackState | undefined,
  run: () => Promise<unknown>,
): Promise<StackState | undefined> {
  const settle = async (): Promise<StackState | undefined> => {
    const after = await session.readState();
    if (hooks) await runNodeHooks(session, hooks, before?.roster?.nodes ?? [], after?.roster?.nodes ?? []);
    return after;
  };
  try {
    await run();
  } catch (error) {
    const wanted = hooks && hooks.spec.hooks.nodeAdded.length + hooks.spec.hooks.nodeRemoved.length > 0;
    if (wanted && !(error instanceof InputError))
      await settle().catch((second) => session.warn(messageOf(second)));
    throw error;
  }
  return settle();
}
