import { writeFileSync } from "node:fs";
import { hostname, userInfo } from "node:os";
import { join } from "node:path";
import { execa } from "execa";
import { OperationError } from "../model/errors.js";
import type { NodeRecord } from "../model/roster.js";
import type { Spec } from "../model/spec.js";
import { throwIfCancelled } from "./errors.js";
import type { Review } from "./review/review.js";
import type { Session } from "./session.js";
import { previousIn } from "./state.js";

type HookName = keyof Spec["hooks"];

/** The run that hooks are called for. */
export interface HookRun {
  spec: Spec;
  risk: Review["risk"];
  /** Left out: this machine's user. */
  startedBy?: "watch";
}

/** For a spec from the state. Hooks are commands for this machine, so they come only from config that the caller holds. */
export function withoutHooks(spec: Spec): Spec {
  const none = Object.keys(spec.hooks).map((name) => [name, []]);
  return { ...spec, hooks: Object.fromEntries(none) };
}

/** The caller's own KUBECONFIG may be another cluster's. While this one has none, the file is empty. */
function kubeconfigFor({ scratch, lastState }: Session): string {
  const file = join(scratch, "hook.kubeconfig");
  writeFileSync(file, previousIn(lastState).kubeconfig ?? "", { mode: 0o600 });
  return file;
}

/** Values reach a hook in its environment, never in its text. */
function variablesOf(node: NodeRecord): Record<string, string> {
  return {
    DROVER_NODE: node.name,
    DROVER_NODE_FQDN: node.fqdn,
    DROVER_NODE_ADDRESS: node.address,
    DROVER_NODE_ROLE: node.role,
    DROVER_NODE_GROUP: node.group,
    DROVER_NODE_POOL: node.pool,
  };
}

/** Runs one hook's commands in order, in the project's folder, up to the first that fails. */
export async function runHook(
  session: Session,
  { spec, risk, startedBy }: HookRun,
  name: HookName,
  node?: NodeRecord,
): Promise<void> {
  if (spec.hooks[name].length === 0) return;
  const { options, source } = session;
  const label = node ? `${name} (${node.name})` : name;
  const env = {
    ...source.envVars,
    DROVER_HOOK: name,
    DROVER_STACK: source.stack,
    DROVER_CLUSTER: spec.name,
    DROVER_RISK: risk,
    DROVER_STARTED_BY: startedBy ?? `${userInfo().username}@${hostname()}`,
    DROVER_CALLER_KUBECONFIG: source.envVars.KUBECONFIG ?? process.env.KUBECONFIG ?? "",
    KUBECONFIG: kubeconfigFor(session),
    ...(node && variablesOf(node)),
  };
  // A node's hook runs even after a first Ctrl-C, because it reports something that has already happened.
  const cancelSignal = node ? options.forceSignal : options.signal;
  for (const command of spec.hooks[name]) {
    throwIfCancelled(cancelSignal);
    options.onEvent?.({ type: "step", title: `Running the hook ${label}` });
    const hook = execa(command, {
      shell: true,
      cwd: source.dir,
      env,
      stdin: "ignore",
      all: true,
      reject: false,
      cancelSignal,
    });
    for await (const line of hook.iterable({ from: "all" }))
      options.onEvent?.({ type: "output", source: name, line });
    const { failed, exitCode, signal } = await hook;
    if (!failed) continue;
    throwIfCancelled(cancelSignal);
    const next = name.startsWith("before")
      ? "Nothing was changed."
      : "The change itself stands, and the hook is not run again for it: finish its work by hand.";
    throw new OperationError(
      `the hook ${label} failed with ${signal ?? `exit code ${exitCode}`}: ${command}\n  ${next}`,
    );
  }
}

/** Tells the hooks which nodes really came and went. One failure does not hold back the other nodes. */
export async function runNodeHooks(
  session: Session,
  run: HookRun,
  before: NodeRecord[],
  after: NodeRecord[],
): Promise<void> {
  const only = (these: NodeRecord[], others: NodeRecord[]): NodeRecord[] => {
    const names = new Set(others.map(({ name }) => name));
    return these.filter(({ name }) => !names.has(name));
  };
  const calls = [
    ...only(before, after).map((node) => ["nodeRemoved", node] as const),
    ...only(after, before).map((node) => ["nodeAdded", node] as const),
  ];
  const failures: string[] = [];
  for (const [name, node] of calls) {
    await runHook(session, run, name, node).catch((error: Error) => failures.push(error.message));
  }
  if (failures.length > 0) throw new OperationError(failures.join("\n"));
}
