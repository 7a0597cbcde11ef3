import { setTimeout as sleep } from "node:timers/promises";
import { InputError, messageOf } from "../../model/errors.js";
import type { ProgressEvent, RunOptions } from "../events.js";
import { configure } from "../fleet/configure.js";
import { loadFleet } from "../fleet/file.js";
import { type FleetTarget, inputsOf, variablesOf } from "../fleet/runner.js";
import { resolveSource, type StackTarget } from "../source.js";
import { renewLogin } from "./login.js";
import type { Log, Watched, Watcher } from "./watcher.js";

export interface LogEntry {
  time: string;
  level: "info" | "warn" | "error";
  stack?: string;
  message: string;
  [field: string]: unknown;
}

export interface WatchOptions extends Omit<RunOptions, "onEvent"> {
  onLog?: (entry: LogEntry) => void;
  /** The pause between rounds. @default 30 */
  intervalSeconds?: number;
  /** Logs decisions, and changes nothing. */
  dryRun?: boolean;
  /** `host:port` for /metrics and /healthz. @default no server */
  listen?: string;
}

async function watchedOf(target: StackTarget | { fleet: FleetTarget }): Promise<Watched[]> {
  if (!("fleet" in target)) {
    // The stack's name is fixed at the start, so that someone's `pulumi stack select` can't redirect a running watch.
    const { stack } = await resolveSource(target);
    return [{ name: stack, target: { ...target, stack } }];
  }
  const fleet = loadFleet(target.fleet.file);
  const envVars = variablesOf(target.fleet);
  return fleet.members.map((member) => ({
    name: member.name,
    target: { dir: member.dir, stack: member.stack, envVars },
    configure: async (session) => configure(session, await inputsOf(fleet, member, envVars)),
  }));
}

function logProgress(log: Log, event: ProgressEvent): void {
  if (event.type === "warning") log("warn", event.message);
  if (event.type === "step") log("info", event.title);
  if (event.type === "output") log("info", event.line, { source: event.source });
  if (event.type === "node")
    log("info", `${event.node} ${event.phase}${event.detail ? `: ${event.detail}` : ""}`, {
      node: event.node,
      phase: event.phase,
    });
}

/** Calls `turn` until the signal fires, with the pause that it returns in between. */
async function repeat(signal: AbortSignal, turn: () => Promise<number>): Promise<void> {
  while (!signal.aborted)
    await sleep(Math.min((await turn()) * 1000, 2 ** 31 - 1), undefined, { signal }).catch(() => {});
}

/** Renews the Vault login. It runs in a loop apart from the rounds, since a run may last longer than a token. */
async function keepLogin({ vault, log }: Watcher): Promise<number> {
  if (!vault) return 1;
  try {
    const { again, warning } = await renewLogin(vault);
    if (warning) log("warn", warning);
    return again;
  } catch (error) {
    log("error", `the Vault login is not renewed: ${messageOf(error)}`);
    return 60;
  }
}

/**
 * Scales, repairs and renews a cluster, or each cluster of a fleet, until `signal` fires. It throws only if it
 * can't start: later failures are logged, and tried again.
 */
export async function watch(
  target: StackTarget | { fleet: FleetTarget },
  options: WatchOptions = {},
): Promise<void> {
  const {
    onLog,
    intervalSeconds = 30,
    listen,
    dryRun = false,
    signal = new AbortController().signal,
  } = options;
  const logFor =
    (stack?: string): Log =>
    (level, message, fields) =>
      onLog?.({ time: new Date().toISOString(), level, stack, message, ...fields });
  const stacks = await watchedOf(target);
  // These modules are loaded only here, so that the other operations do not pay for loading their libraries.
  const [{ Monitor }, { Watcher }] = await Promise.all([import("./monitor.js"), import("./watcher.js")]);
  const monitor = new Monitor(stacks.map(({ name }) => name));
  const server = listen === undefined ? undefined : await monitor.serve(listen);
  logFor()("info", "watching", { stacks: stacks.map(({ name }) => name), dryRun, listen: server?.address });

  const keep = async (watched: Watched): Promise<void> => {
    const log = logFor(watched.name);
    const watcher = new Watcher(
      watched,
      { ...options, onEvent: (event) => logProgress(log, event) },
      monitor,
      log,
    );
    const ended = new AbortController();
    const login = repeat(ended.signal, () => keepLogin(watcher));
    await repeat(signal, async () => {
      try {
        return (await watcher.round()) ? 0 : intervalSeconds;
      } catch (error) {
        if (error instanceof InputError && !watcher.vault && !watched.configure) throw error;
        if (!signal.aborted) log("error", messageOf(error));
        return intervalSeconds;
      }
    }).finally(() => {
      ended.abort();
      return login;
    });
  };
  await Promise.all(stacks.map(keep)).finally(() => server?.close());
  logFor()("info", "stopped");
}
