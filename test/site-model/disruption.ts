/** What the phases of `DRAIN` and `LEAVE` do to the site. src/registration/disruption.ts has the real ones. */
import type { Peer } from "../../src/model/steps.js";
import { type Briefing, mastersBefore } from "../../src/registration/briefing.js";
import type { Situation } from "../../src/registration/phases.js";
import { whyNotLeave, whyNotRestart } from "../../src/registration/quorum.js";
import { Failure, type Site } from "./site.js";

export function refuse(reason: string | false | undefined) {
  if (reason) throw new Failure(reason);
}

export function dropDeadMembers(site: Site, { contact }: Briefing) {
  for (const { name, address } of contact.masters) {
    const isDead = contact.leaving?.includes(name) && !site.vms.get(name)?.isUp;
    if (isDead && site.members.delete(address)) site.note(name, "touch");
  }
}

export function disruptionOn(
  site: Site,
  briefing: Briefing,
  { name, role, address }: Peer,
  now: Situation,
  due: string[] = [],
) {
  const vm = site.vms.get(name);
  const movePodsOff = () => {
    now.isDead = !vm?.isUp;
    if (!site.nodes.has(name)) return;
    site.cordon(name, true);
    site.avoid(due, true);
    site.lowestCapacity = Math.min(site.lowestCapacity, site.capacity);
    site.note(name, "drain");
  };
  const stepDown = () => {
    if (vm?.isUp && site.hasApi(name)) vm.holdsEndpoint = false;
  };
  const actions = {
    findOtherMaster() {
      if (role === "worker") site.needApi();
      now.apiServes = site.hasApi();
    },
    refuseLastMaster: () =>
      refuse(briefing.contact.masters.every((master) => master.name === name) && "it is the only master"),
    findMembership() {
      site.needApi(name);
      now.hasNode = site.nodes.has(name);
      now.hasJoined = now.hasNode || site.members.has(address);
    },
    refuseDataLoss() {},
    dropDeadMembers: () => dropDeadMembers(site, briefing),
    awaitRestartQuorum: () => refuse(whyNotRestart(site.etcd(), address, mastersBefore(briefing))),
    awaitLeaveQuorum: () => refuse(whyNotLeave(site.etcd(), address)),
    movePodsOff,
    releaseVolumes() {},
    awaitVolumesDetached() {},
    stepDown,
    removeEtcdMember: () => site.members.delete(address),
    returnToService() {
      if (vm) vm.holdsEndpoint = true;
      site.cordon(name, false);
    },
    stopForGood() {
      site.note(name, "leave");
      if (vm?.isUp) vm.hasJoined = false;
    },
    deleteNode: () => site.nodes.delete(name),
  };
  return { actions, halves: { movePodsOff, stepDown } };
}
