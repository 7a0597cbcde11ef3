import { OperationError } from "../model/errors.js";
import type { DrainSettings } from "../model/spec.js";
import { type Budget, describeBlockers, type Pod } from "./blockers.js";
import type { ControlPlane, LiveNode } from "./control-plane.js";
import { report } from "./progress.js";
import { waitFor } from "./wait.js";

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
  if (isCordonedByDrover(await plane.node(name))) await setCordon(plane, name, null);
}

/** Asks the kubelet itself, since a Node stays Ready for most of a minute after its machine dies. */
export async function kubeletAnswers(plane: ControlPlane, name: string): Promise<boolean> {
  const ask = (): Promise<boolean> =>
    plane
      .attempt(["get", "--raw", `/api/v1/nodes/${name}/proxy/healthz`], 8)
      .then(({ exitCode }) => exitCode === 0);
  return (await ask()) || ask();
}

export interface DrainOptions extends DrainSettings {
  /** Whether drover can log in. A node that answers neither that nor the API server is dead. */
  reachable: boolean;
}

/** Moves the pods off. If that fails the node takes pods again, and the error names what blocks. */
export async function drain(
  plane: ControlPlane,
  name: string,
  options: DrainOptions,
): Promise<{ dead: boolean }> {
  if (!(await cordon(plane, name))) return { dead: !options.reachable };
  report(name, "draining");
  const { timeoutSeconds, force, reachable } = options;
  const alive = await kubeletAnswers(plane, name);
  const dead = !alive && !reachable;
  const run = (seconds: number, ...flags: string[]) =>
    plane.attempt(
      [
        ...["drain", name, "--ignore-daemonsets", "--delete-emptydir-data", "--force"],
        `--timeout=${seconds}s`,
        // With no kubelet to end them, deleted pods would be waited for in vain.
        ...(alive ? [] : ["--grace-period=1", "--skip-wait-for-delete-timeout=1"]),
        ...flags,
      ],
      seconds + 30,
    );
  // A dead node's pods are down already, so deleting them takes nothing from a budget.
  let result = await run(timeoutSeconds, ...(dead ? ["--disable-eviction"] : []));
  if (result.exitCode !== 0 && force) {
    report(name, "warning", `not drained in ${timeoutSeconds} s, so its remaining pods are deleted`);
    result = await run(60, "--disable-eviction", "--grace-period=10", "--skip-wait-for-delete-timeout=1");
  }
  if (result.exitCode === 0) return { dead };

  const [pods, budgets] = await Promise.all([
    plane.get<{ items: Pod[] }>(`/api/v1/pods?fieldSelector=spec.nodeName%3D${name}`),
    plane.get<{ items: Budget[] }>("/apis/policy/v1/poddisruptionbudgets"),
  ]);
  await uncordon(plane, name);
  const blockers = describeBlockers(pods.items, budgets.items);
  throw new OperationError(
    [
      `${name} was not drained within ${timeoutSeconds} s, and takes pods again.`,
      ...(blockers.length > 0 ? blockers : result.stderr.trim().split("\n").slice(-3)),
      "Make room for these pods, raise drain.timeout, or set drain.force: true to delete them.",
    ].join("\n  "),
  );
}

/** vSphere deletes every disk of a VM with it, a volume that CSI attached too. Force does not skip this. */
export async function awaitVolumesDetached(
  plane: ControlPlane,
  name: string,
  seconds: number,
): Promise<void> {
  await waitFor(`the volumes of ${name} to detach`, seconds, async () => {
    const { items } = await plane.get<{ items: Attachment[] }>("/apis/storage.k8s.io/v1/volumeattachments");
    const held = items.filter(({ spec }) => spec.nodeName === name);
    if (held.length === 0) return;
    const volumes = held.map(({ metadata, spec }) => spec.source.persistentVolumeName ?? metadata.name);
    throw new OperationError(
      `${volumes.join(", ")} would be deleted with the VM.\n  Stop the pods that use them, or mend the CSI driver, and run up again.`,
    );
  });
}

interface Attachment {
  metadata: { name: string };
  spec: { nodeName: string; source: { persistentVolumeName?: string } };
}
