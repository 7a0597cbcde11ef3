import type { VaultSettings } from "../../model/environment.js";
import { InputError, messageOf } from "../../model/errors.js";
import { CancelledError, throwIfCancelled } from "../errors.js";
import type { RunOptions } from "../events.js";
import { backoffSeconds } from "../fleet/runner.js";
import { status } from "../live/status.js";
import { locksOf } from "../locks.js";
import { Session } from "../session.js";
import type { StackTarget } from "../source.js";
import { type ClusterState, requireCluster, requireStack, type StackState } from "../state.js";
import { applyRequest, isOvertaken } from "./apply.js";
import { decide, describeDecision, watchRequestOf } from "./decide.js";
import { unappliedEdits } from "./edits.js";
import { ClusterApi } from "./kubernetes.js";
import type { Monitor, RunStatus } from "./monitor.js";
import { earliestExpiry, lastRunOf, observe, wantedOf } from "./observe.js";
import type { Decision, Memory, WatchSituation } from "./situation.js";
import { marginsOf } from "./upkeep.js";

export type Log = (level: "info" | "warn" | "error", message: string, fields?: object) => void;

export interface Watched {
  name: string;
  target: StackTarget;
  /** For a stack of a fleet, which need not be a cluster: gives the session the fleet's config. */
  configure?: (session: Session) => Promise<unknown>;
}

const seconds = (): number => Date.now() / 1000;

/** A run holds the stack's lock for as long as it goes on. */
async function whyPaused(session: Session): Promise<string> {
  const locks = await locksOf(session);
  if (!locks)
    return "a run that is not watch's is going on or has failed; watch waits for a `drover up` that ends well";
  const holders = locks.map(({ user, host }) => `${user}@${host}`).join(" and ");
  return holders
    ? `a run by ${holders} is going on, or was killed and has left its lock; watch waits for its end`
    : "a run that is not watch's has failed; watch waits for a `drover up` that ends well";
}

/** The rounds of one stack. They never overlap, so there is one run at a time. */
export class Watcher {
  /** The cluster's Vault settings, once its state has been read. */
  vault?: VaultSettings;
  private memory: Memory = new Map();
  private said = new Set<string>();
  private certificates?: { expiry: WatchSituation["expiry"]; renew?: string; until: number };
  private failures = 0;
  private notBefore = 0;

  constructor(
    private readonly watched: Watched,
    private readonly options: RunOptions & { dryRun?: boolean },
    private readonly monitor: Monitor,
    readonly log: Log,
  ) {}

  /** Looks, decides and acts. True if it changed the cluster, so that there is more to look at. */
  async round(): Promise<boolean> {
    const { name, target } = this.watched;
    try {
      return await Session.during(target, this.options, (session) => this.look(session));
    } catch (error) {
      this.memory = new Map();
      this.monitor.troubles.add(name);
      throw error;
    }
  }

  private async look(session: Session): Promise<boolean> {
    const notes: string[] = [];
    const { name, configure } = this.watched;
    const found = await session.readState();
    this.monitor.troubles.delete(name);
    if (configure && !found?.roster?.nodes.length) return false;
    const state = requireStack(found, session.source.stack);
    const cluster = requireCluster(state, session.source.stack);
    const { spec, roster, kubeconfig } = cluster;
    this.vault = spec.environment.vault;
    await configure?.(session);
    this.noteEdits(session, cluster, notes);

    const { runs, unfinished, underway } = lastRunOf(state, cluster);
    const api =
      spec.bootstrap !== "none" && kubeconfig ? new ClusterApi(kubeconfig, this.options.signal) : undefined;
    const expiry = await this.expiry(cluster, notes);
    const seen = await observe(cluster, api, notes, this.options.signal);
    throwIfCancelled(this.options.signal);
    const situation: WatchSituation = { now: seconds(), spec, roster, underway, expiry, ...seen };
    this.measure(state, cluster, situation);
    const verdict = decide(situation, this.memory, unfinished === "watch");
    this.memory = verdict.memory;
    this.monitor.paused.set({ stack: name }, Number(unfinished === "other"));
    if (unfinished === "other") notes.push(await whyPaused(session));
    const decisions = unfinished === "other" ? [] : verdict.decisions;
    const tried = this.options.dryRun
      ? decisions.map((decision) => `dry run: ${describeDecision(decision)}`)
      : [];
    this.sayOnce([...notes, ...verdict.notes], tried);
    if (this.options.dryRun || decisions.length === 0 || situation.now < this.notBefore) return false;
    const watchRequest = watchRequestOf(decisions, situation.now, runs);
    return this.act(decisions, api, (begin) => applyRequest(session, state, watchRequest, situation, begin));
  }

  private async act(
    decisions: Decision[],
    api: ClusterApi | undefined,
    apply: (begin: () => Promise<void>) => Promise<void>,
  ): Promise<boolean> {
    const stack = this.watched.name;
    const started = seconds();
    const announce = async (failure?: string): Promise<void> => {
      const told = decisions.map((decision) => api?.announce(decision, failure));
      await Promise.all(told).catch((error) => this.log("warn", `no Event was written: ${messageOf(error)}`));
    };
    const end = (status: RunStatus, level: Parameters<Log>[0], message: string): void => {
      this.monitor.runs.inc({ stack, status });
      this.monitor.durations.observe({ stack, status }, seconds() - started);
      this.log(level, message, { status, seconds: Math.round(seconds() - started) });
    };
    try {
      await apply(async () => {
        for (const decision of decisions) {
          this.log("info", describeDecision(decision), { decision });
          this.monitor.decisions.inc({ stack, action: decision.action });
          if (decision.action === "scale")
            this.monitor.wanted.set({ stack, group: decision.group }, decision.to);
        }
        await announce();
      });
      this.failures = 0;
      end("succeeded", "info", "the run is done");
      return true;
    } catch (error) {
      if (error instanceof CancelledError)
        end("cancelled", "info", "the run was stopped; the next watch takes it up");
      else if (isOvertaken(error)) end("yielded", "info", messageOf(error));
      else {
        const wait = backoffSeconds(10, ++this.failures);
        this.notBefore = seconds() + wait;
        end(
          error instanceof InputError ? "refused" : "failed",
          "error",
          `${messageOf(error)}\nThe next try is in ${wait} s.`,
        );
        await announce(messageOf(error));
      }
      return false;
    }
  }

  /**
   * When the certificates expire. That takes a login to every node, so it is read seldom, and again after a renewal.
   */
  private async expiry({ spec, roster }: ClusterState, notes: string[]): Promise<WatchSituation["expiry"]> {
    const { renew } = roster.cluster.requests;
    if (!this.certificates || this.certificates.renew !== renew || seconds() > this.certificates.until) {
      const found = await status(this.watched.target, { signal: this.options.signal }).catch((error) => {
        if (error instanceof InputError) return { nodes: [], problems: [error.message] };
        throw error;
      });
      const reached = found.nodes.some(({ reachable }) => reachable);
      const every = Math.min(reached ? 6 * 3600 : 600, marginsOf(spec).ssh / 4);
      this.certificates = {
        expiry: reached ? earliestExpiry(found) : undefined,
        renew,
        until: seconds() + every,
      };
      if (!reached) this.log("warn", found.problems[0] ?? "no node can be reached");
    }
    if (!this.certificates.expiry) notes.push("the certificates could not be read, so they are not renewed");
    return this.certificates.expiry;
  }

  private noteEdits(session: Session, { spec }: ClusterState, notes: string[]): void {
    try {
      const written = session.source.document && session.specIn(session.source.document);
      const edits = written ? unappliedEdits(written, spec) : [];
      this.monitor.edits.set({ stack: this.watched.name }, edits.length);
      if (edits.length > 0)
        notes.push(`nobody has applied the edits to ${edits.join(", ")}; watch leaves them out`);
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      notes.push(`the config can't be compared with the applied one: ${error.message}`);
    }
  }

  private measure(
    { living }: StackState,
    cluster: ClusterState,
    { snapshot, now, expiry }: WatchSituation,
  ): void {
    const { wanted, actual, ready, lastRound, pending, atMax } = this.monitor;
    const stack = this.watched.name;
    lastRound.set({ stack }, now);
    if (snapshot) pending.set({ stack }, snapshot.pending.length);
    else pending.remove({ stack });
    for (const [kind, end] of Object.entries(expiry ?? {})) {
      if (end) this.monitor.expiry.set({ stack, kind }, Date.parse(end) / 1000);
    }
    for (const group of cluster.spec.groups) {
      const labels = { stack, group: group.name };
      const names = new Set(living.filter((node) => node.group === group.name).map(({ name }) => name));
      wanted.set(labels, wantedOf(cluster, group));
      if (group.autoscale) atMax.set(labels, Number(wantedOf(cluster, group) >= (group.max ?? 0)));
      actual.set(labels, names.size);
      if (snapshot)
        ready.set(labels, snapshot.hosts.filter((host) => host.ready && names.has(host.name)).length);
      else ready.remove(labels);
    }
  }

  /** What stays true from round to round is logged when it begins. */
  private sayOnce(warnings: string[], others: string[]): void {
    this.monitor.notes.set({ stack: this.watched.name }, warnings.length);
    for (const line of warnings) if (!this.said.has(line)) this.log("warn", line);
    for (const line of others) if (!this.said.has(line)) this.log("info", line);
    this.said = new Set([...warnings, ...others]);
  }
}
