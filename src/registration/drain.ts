import { listOf } from "../clients/kubernetes/reader.js";
import type { SshResult } from "../clients/ssh.js";
import { OperationError } from "../model/errors.js";
import type { DrainSettings } from "../model/spec.js";
import { isAvoided, setAvoided } from "./avoided.js";
import { BUDGETS, type Budget, describeBlockers } from "./blockers.js";
import type { ControlPlane, LiveNode } from "./control-plane.js";
import { keepDnsBudget, moveStrandedDns } from "./dns.js";
import { isKubeletAlive } from "./liveness.js";
import { isIrreplaceable, podsOn } from "./pods.js";
import { report } from "./progress.js";

/** Tells drover's cordon from an administrator's, which drover leaves in place. */
const CORDONED = "drover/cordoned";

export function isCordonedByDrover(node: LiveNode | undefined): boolean {
  return node?.metadata.annotations?.[CORDONED] !== undefined;
}

async function setCordon(plane: ControlPlane, name: string, on: true | null): Promise<void> {
  const patch = { metadata: { annotations: { [CORDONED]: on && "true" } }, spec: { unschedulable: on } };
  await plane.send("PATCH", `/api/v1/nodes/${name}`, patch);
}

/** Returns whether there is such a Node. */
export async function cordon(plane: ControlPlane, name: string): Promise<boolean> {
  const node = await plane.node(name);
  if (node && !node.spec?.unschedulable) await setCordon(plane, name, true);
  return node !== undefined;
}

export async function uncordon(plane: ControlPlane, name: string): Promise<void> {
  const node = await plane.node(name);
  if (isAvoided(node)) await setAvoided(plane, [name], false);
  if (isCordonedByDrover(node)) await setCordon(plane, name, null);
}

export interface DrainOptions extends DrainSettings {
  /** Whether drover can log in. A node that answers neither that nor the API server is dead. */
  reachable: boolean;
  /** It is a master whose API server is down. Its kubelet talks to that one, and so hears of no eviction. */
  isCutOff?: boolean;
  /** The nodes that are drained later in this run. Its pods keep off them where they can. */
  due?: string[];
}

/** Moves the pods off. If that fails the node takes pods again, and the error names what blocks. */
export async function drain(
  plane: ControlPlane,
  name: string,
  options: DrainOptions,
): Promise<{ dead: boolean }> {
  if (!(await cordon(plane, name))) return { dead: !options.reachable };
  const alive = await isKubeletAlive(plane, name);
  const dead = !alive && !options.reachable;
  await keepDnsBudget(plane);
  const { due = [] } = options;
  if (due.length > 0) await setAvoided(plane, due, true);
  await moveStrandedDns(plane);
  const objections =
    (options.force || dead ? undefined : await irreplaceablePods(plane, name)) ??
    (await movePods(plane, name, { ...options, alive, dead }));
  if (!objections) return { dead };
  await uncordon(plane, name);
  if (due.length > 0) await setAvoided(plane, due, false);
  throw new OperationError(objections.join("\n  "));
}

async function irreplaceablePods(plane: ControlPlane, name: string): Promise<string[] | undefined> {
  const pods = (await podsOn(plane, name)).filter(isIrreplaceable);
  if (pods.length === 0) return undefined;
  return [
    `${name} was not drained, and takes pods again.`,
    ...pods.map(
      ({ metadata }) =>
        `Pod ${metadata.namespace}/${metadata.name} has no controller, so nothing would make it again.`,
    ),
    "Let these pods end, delete them yourself, or set drain.force: true to have them deleted.",
  ];
}

/** Returns the lines of an error if pods are left. */
async function movePods(
  plane: ControlPlane,
  name: string,
  { timeoutSeconds, force, alive, dead, isCutOff }: DrainOptions & { alive: boolean; dead: boolean },
): Promise<string[] | undefined> {
  report(name, "draining");
  const run = (seconds: number, ...flags: string[]): Promise<SshResult> =>
    plane.attempt(
      [
        // kubectl's --force takes pods with no controller, which have been judged by now.
        ...["drain", name, "--ignore-daemonsets", "--delete-emptydir-data", "--force"],
        `--timeout=${seconds}s`,
        // With no kubelet to end them, deleted pods would be waited for in vain.
        ...(alive ? [] : ["--grace-period=1"]),
        ...(alive && !isCutOff ? [] : ["--skip-wait-for-delete-timeout=1"]),
        ...flags,
      ],
      seconds + 30,
    );
  const deadline = Date.now() + timeoutSeconds * 1000;
  // A dead node's pods are down already, so deleting them takes nothing from a budget.
  let result = await run(timeoutSeconds, ...(dead ? ["--disable-eviction"] : []));
  const timedOut = Date.now() >= deadline;
  if (result.exitCode !== 0 && timedOut && force) {
    report(name, "warning", `not drained in ${timeoutSeconds} s, so its remaining pods are deleted`);
    result = await run(60, "--disable-eviction", "--grace-period=10", "--skip-wait-for-delete-timeout=1");
  }
  if (result.exitCode === 0) return undefined;

  const said = result.stderr.trim().split("\n").slice(-3);
  if (!timedOut || force) {
    return [
      `${name} was not drained, and takes pods again. kubectl said:`,
      ...said,
      "Mend that, and run up again.",
    ];
  }
  const budgets = await listOf<Budget>(plane, BUDGETS);
  const blockers = describeBlockers(await podsOn(plane, name), budgets);
  return [
    `${name} was not drained within ${timeoutSeconds} s, and takes pods again.`,
    ...(blockers.length > 0 ? blockers : said),
    "Make room for these pods, raise drain.timeout, or set drain.force: true to delete them.",
  ];
}
