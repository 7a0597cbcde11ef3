import { OperationError } from "../model/errors.js";
import type { Peer } from "../model/steps.js";
import type { Access } from "./access.js";
import type { Briefing } from "./briefing.js";
import { ControlPlane } from "./control-plane.js";
import { drain, kubeletAnswers, uncordon } from "./drain.js";
import { awaitQuorum, etcdMembers, isMember, moveLeaderOff, removeMember } from "./etcd.js";
import type { Host } from "./host.js";
import { report } from "./progress.js";
import { type Member, whyNotLeave, whyNotRestart } from "./quorum.js";
import { awaitVolumesDetached, refuseToEraseVolumes } from "./volumes.js";

/** Hands the endpoint and etcd's leadership to another master, so that clients barely notice. */
async function stepDown(
  plane: ControlPlane,
  members: Member[],
  node: Peer,
  host: Host | undefined,
): Promise<void> {
  await moveLeaderOff(plane.host, members, node.address);
  await host?.attempt(["systemctl", "stop", "keepalived"], { seconds: 30 });
}

/** Dead masters that this run removes or replaces anyway must not hold up the others. */
export async function dropDeadMembers({ contact }: Access, plane: ControlPlane): Promise<void> {
  const doomed = contact.masters.filter(({ name }) => contact.doomed?.includes(name));
  if (doomed.length === 0) return;
  for (const { address, healthy } of await etcdMembers(plane.host)) {
    const master = doomed.find((peer) => peer.address === address);
    if (master && !healthy && !(await kubeletAnswers(plane, master.name)))
      await removeMember(plane.host, address);
  }
}

/** Readies a node for a restart of itself or of its Kubernetes parts. Its registration uncordons it. */
export async function makeRoom(access: Access, { roster, unborn }: Briefing, node: Peer): Promise<void> {
  const host = await access.connectIfUp(node);
  const options = { ...access.contact.drain, reachable: host !== undefined };
  if (node.role === "worker") {
    await drain(await ControlPlane.find(access), node.name, options);
    return;
  }
  // With no master serving there is nothing left to protect, and this restart may be the cure.
  const plane =
    (await ControlPlane.findIfAny(access, { except: node.name, seconds: 10 })) ??
    (await ControlPlane.findIfAny(access, { first: node.name, seconds: 10 }));
  if (!plane) return;
  const masters = roster.nodes.filter(({ name, role }) => role === "master" && !unborn.includes(name)).length;
  const safe = (): Promise<Member[]> =>
    awaitQuorum(plane.host, `a restart of ${node.name}`, (members) =>
      whyNotRestart(members, node.address, masters),
    );
  await safe();
  await drain(plane, node.name, options);
  // A drain takes minutes, so etcd is judged again.
  if (plane.host.peer.name !== node.name) await stepDown(plane, await safe(), node, host);
}

/** The program has asked before the run, if it could reach the API. A claim may have been bound since. */
export function refuseDataLoss({ contact }: Access, plane: ControlPlane, nodes: Peer[]): Promise<void> {
  const names = nodes.map(({ name }) => name).filter((name) => !contact.expendable?.includes(name));
  return refuseToEraseVolumes(plane, names);
}

/** Takes a node out of the cluster through a surviving master. The node may be dead, or out already. */
export async function evict(access: Access, node: Peer): Promise<void> {
  const isMaster = node.role === "master";
  if (isMaster && access.contact.masters.every(({ name }) => name === node.name)) {
    throw new OperationError(
      `${node.name} is the only master, and the cluster would go with it.\n  Add masters first.`,
    );
  }
  const plane = await ControlPlane.find(access, { except: node.name });
  const settings = access.contact.drain;
  const volumesGone = async (): Promise<void> => {
    if (access.contact.abandoned?.includes(node.name)) return;
    await awaitVolumesDetached(plane, node.name, settings.timeoutSeconds);
  };
  await refuseDataLoss(access, plane, [node]);
  if (!(await plane.node(node.name)) && !(isMaster && (await isMember(plane.host, node.address)))) {
    // Someone may have deleted the Node, which detaches nothing at once.
    return volumesGone();
  }

  const safe = (): Promise<Member[]> =>
    awaitQuorum(plane.host, `the removal of ${node.name}`, (members) => whyNotLeave(members, node.address));
  if (isMaster) {
    await dropDeadMembers(access, plane);
    await safe();
  }
  const host = await access.connectIfUp(node);
  const { dead } = await drain(plane, node.name, { ...settings, reachable: host !== undefined });
  try {
    if (dead && (await plane.node(node.name))) {
      // Kubernetes then detaches its volumes without waiting for it to unmount them.
      const taint = "node.kubernetes.io/out-of-service=drover:NoExecute";
      await plane.kubectl(["taint", "node", node.name, taint, "--overwrite"]);
    }
    await volumesGone();
    report(node.name, "leaving");
    if (isMaster) {
      await stepDown(plane, await safe(), node, host);
      await removeMember(plane.host, node.address);
    }
  } catch (error) {
    await plane.attempt(["taint", "node", node.name, "node.kubernetes.io/out-of-service-"]);
    if (isMaster) await host?.attempt(["systemctl", "start", "keepalived"], { seconds: 30 });
    await uncordon(plane, node.name);
    throw error;
  }
  await host?.script("retire");
  await plane.kubectl(["delete", "node", node.name, "--ignore-not-found"]);
  // Left to the garbage collector, its pods would linger for a minute, and a successor would adopt them.
  const onNode = `--field-selector=spec.nodeName=${node.name}`;
  await plane.kubectl(["delete", "pods", "--all-namespaces", onNode, "--force", "--wait=false"]);
}
