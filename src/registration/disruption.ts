/** The actions that drain a node or take it out of the cluster. `DRAIN` and `LEAVE` in life.ts put them in order. */
import { OperationError } from "../model/errors.js";
import type { Peer } from "../model/steps.js";
import { idleWork } from "../model/work.js";
import type { Access } from "./access.js";
import { ControlPlane } from "./control-plane.js";
import { drain, uncordon } from "./drain.js";
import { awaitQuorum, etcdMembers, isMember, moveLeaderOff, removeMember } from "./etcd.js";
import type { Host } from "./host.js";
import { inspect } from "./inspect.js";
import { type DRAIN, LEAVE } from "./life.js";
import { isKubeletAlive } from "./liveness.js";
import { type Actions, runPhases, type Situation, situationOf } from "./phases.js";
import { report } from "./progress.js";
import { type Member, whyNotLeave, whyNotRestart } from "./quorum.js";
import { awaitVolumesDetached, refuseToEraseVolumes } from "./volumes.js";

const OUT_OF_SERVICE = "node.kubernetes.io/out-of-service";

/** Dead masters that leave in this run anyway must not hold up the others. */
export async function dropDeadMembers({ contact }: Access, plane: ControlPlane): Promise<void> {
  const leaving = contact.masters.filter(({ name }) => contact.leaving?.includes(name));
  if (leaving.length === 0) return;
  for (const { address, healthy } of await etcdMembers(plane.host)) {
    const master = leaving.find((peer) => peer.address === address);
    if (master && !healthy && !(await isKubeletAlive(plane, master.name)))
      await removeMember(plane.host, address);
  }
}

/** The program has asked before the run, if it could reach the API. A claim may have been bound since. */
export function refuseDataLoss({ contact }: Access, plane: ControlPlane, nodes: Peer[]): Promise<void> {
  const names = nodes.map(({ name }) => name).filter((name) => !contact.mayLoseVolumes?.includes(name));
  return refuseToEraseVolumes(plane, names);
}

/** `masters` is how many the cluster has, less those that are being added. `due` are drained later in this run. */
export function disruptionActions(
  access: Access,
  node: Peer,
  situation: Situation,
  masters: number,
  due: string[] = [],
): Actions<typeof DRAIN> & Actions<typeof LEAVE> {
  const { contact } = access;
  const { name, address } = node;
  const isMaster = node.role === "master";
  let plane: ControlPlane;
  let host: Host | undefined;
  let members: Member[] = [];
  const keepalived = async (verb: string): Promise<unknown> =>
    isMaster && host?.attempt(["systemctl", verb, "keepalived"], { seconds: 30 });

  return {
    async findOtherMaster() {
      const found = isMaster
        ? ((await ControlPlane.findIfAny(access, { except: name, seconds: 10 })) ??
          (await ControlPlane.findIfAny(access, { first: name, seconds: 10 })))
        : await ControlPlane.find(access);
      situation.apiServes = found !== undefined;
      if (found) plane = found;
    },
    async refuseLastMaster() {
      if (contact.masters.some((master) => master.name !== name)) return;
      throw new OperationError(
        `${name} is the only master, and the cluster would go with it.\n  Add masters first.`,
      );
    },
    async findMembership() {
      plane = await ControlPlane.find(access, { except: name });
      situation.hasNode = (await plane.node(name)) !== undefined;
      situation.hasJoined = situation.hasNode || (isMaster && (await isMember(plane.host, address)));
    },
    refuseDataLoss: () => refuseDataLoss(access, plane, [node]),
    dropDeadMembers: () => dropDeadMembers(access, plane),
    async awaitRestartQuorum() {
      members = await awaitQuorum(plane.host, `a restart of ${name}`, (now) =>
        whyNotRestart(now, address, masters),
      );
    },
    async awaitLeaveQuorum() {
      members = await awaitQuorum(plane.host, `the removal of ${name}`, (now) => whyNotLeave(now, address));
    },
    async movePodsOff() {
      host = await access.connectIfUp(node);
      const isCutOff = isMaster && host !== undefined && !(await inspect(host)).apiReady;
      const options = { ...contact.drain, reachable: host !== undefined, isCutOff, due };
      situation.isDead = (await drain(plane, name, options)).dead;
    },
    // Kubernetes then detaches its volumes without waiting for it to unmount them.
    releaseVolumes: () =>
      plane.kubectl(["taint", "node", name, `${OUT_OF_SERVICE}=drover:NoExecute`, "--overwrite"]),
    async awaitVolumesDetached() {
      if (!contact.abandoned?.includes(name))
        await awaitVolumesDetached(plane, name, contact.drain.timeoutSeconds);
    },
    // The endpoint and etcd's leadership go to another master, so that clients barely notice.
    async stepDown() {
      if (plane.host.peer.name === name) return;
      await moveLeaderOff(plane.host, members, address);
      await keepalived("stop");
    },
    removeEtcdMember: () => removeMember(plane.host, address),
    async returnToService() {
      await plane.attempt(["taint", "node", name, `${OUT_OF_SERVICE}-`]);
      await keepalived("start");
      await uncordon(plane, name);
    },
    async stopForGood() {
      report(name, "leaving");
      await host?.script("stop");
    },
    async deleteNode() {
      await plane.kubectl(["delete", "node", name, "--ignore-not-found"]);
      // Left to the garbage collector, its pods would linger for a minute, and a successor would adopt them.
      const onNode = `--field-selector=spec.nodeName=${name}`;
      await plane.kubectl(["delete", "pods", "--all-namespaces", onNode, "--force", "--wait=false"]);
    },
  };
}

export function leaveCluster(access: Access, node: Peer): Promise<void> {
  const situation = situationOf(idleWork(node.name), node.role);
  return runPhases(
    LEAVE,
    situation,
    disruptionActions(access, node, situation, access.contact.masters.length),
  );
}
