/**
 * A node's life, as lists of phases. The engine does what stands in brackets.
 *
 *                 all nodes at once                one wave at a time
 *     join        CHECK_ADDRESS, [clone], SET_UP   REGISTRATION (new workers join all at once too)
 *     update                                       SET_UP if trust changes, REGISTRATION
 *     resize      PREPARE                          BEFORE_VM, [resize], REGISTRATION
 *     restart     PREPARE                          BEFORE_VM, REGISTRATION
 *     patch       PREPARE                          BEFORE_VM (the updates, then a drain if they need a reboot), REGISTRATION
 *     upgrade     PREPARE                          BEFORE_VM, REGISTRATION
 *     replace     PREPARE                          BEFORE_VM, [delete, clone], SET_UP, REGISTRATION
 *     leave                                        LEAVE, [delete]
 *
 * The plan has decided what is done to the node. A condition here only picks the phases for that work, and skips those
 * that are finished.
 */
import { ON_THE_API, type Part, type RestartPart, restarts, unionOf } from "../model/parts.js";
import type { Leftovers } from "../model/steps.js";
import { restartsNode } from "../model/work.js";
import { onlyIf, phases, type Situation } from "./phases.js";

type Condition = (situation: Situation) => boolean;

const isMaster: Condition = ({ role }) => role === "master";
const isLoggedIn: Condition = ({ loggedIn }) => loggedIn;
const isJoining: Condition = ({ work, justJoined }) => work.joins || justJoined;

function planned(...parts: Part[]): Condition {
  return ({ work }) => parts.some((part) => work.parts.includes(part));
}

/** A new version can't be left to the next run, or the workers would overtake this master. */
const putsOffRestart: Condition = ({ awaitsMasters, due }) => awaitsMasters && !due.includes("version");

/**
 * The parts with a restart that are applied now. A node that joins gets all that is due. Any other gets what the plan
 * announced, and what was left half changed if it is out of service as it is.
 */
export function restartParts(now: Situation): RestartPart[] {
  const { work, due, unfinished, outOfService } = now;
  if (putsOffRestart(now)) return [];
  return due.filter(
    (part) => isJoining(now) || work.parts.includes(part) || (outOfService && unfinished.includes(part)),
  );
}

function restarting(...parts: RestartPart[]): Condition {
  return (now) => restartParts(now).some((part) => parts.includes(part));
}

/** Checks and fetches all that can be, so that a bad edit fails before the first drain. A node that is down is skipped. */
export const PREPARE = phases(
  { run: "logInIfUp" },
  { run: "checkProgramsExist", when: ({ loggedIn, work }) => loggedIn && work.vm === "replace" },
  { run: "checkParts", when: ({ loggedIn, work }) => loggedIn && work.parts.some(restarts) },
);

/** etcd loses a member for a while. A taint alone only moves pods. */
const stopsMaster: Condition = (now) => isMaster(now) && (restartsNode(now.work) || isJoining(now));

/** Moves a node's pods off. With no master serving there is nothing to protect, and this restart may be the cure. */
export const DRAIN = [
  ...phases({ run: "findOtherMaster" }),
  ...onlyIf(
    ({ apiServes }) => apiServes,
    phases(
      { run: "awaitRestartQuorum", when: stopsMaster },
      { run: "movePodsOff" },
      // A drain takes minutes, so etcd is judged again.
      { run: "awaitRestartQuorum", when: stopsMaster, onFailure: "returnToService" },
      { run: "stepDown", when: stopsMaster },
    ),
  ),
];

/** Takes a node out of the cluster through another master. The node may be dead, or out already. */
export const LEAVE = [
  ...phases(
    { run: "refuseLastMaster", when: isMaster },
    { run: "findMembership" },
    { run: "refuseDataLoss" },
  ),
  // Someone may have deleted the Node, which detaches nothing at once.
  ...phases({ run: "awaitVolumesDetached", when: ({ hasJoined }) => !hasJoined }),
  ...onlyIf(
    ({ hasJoined }) => hasJoined,
    phases(
      { run: "dropDeadMembers", when: isMaster },
      { run: "awaitLeaveQuorum", when: isMaster },
      { run: "movePodsOff" },
      {
        run: "releaseVolumes",
        when: ({ isDead, hasNode }) => isDead && hasNode,
        onFailure: "returnToService",
      },
      { run: "awaitVolumesDetached", onFailure: "returnToService" },
      { run: "awaitLeaveQuorum", when: isMaster, onFailure: "returnToService" },
      { run: "stepDown", when: isMaster, onFailure: "returnToService" },
      { run: "removeEtcdMember", when: isMaster, onFailure: "returnToService" },
      { run: "stopForGood" },
      { run: "deleteNode" },
    ),
  ),
];

/** An earlier run may have finished, or rolled back, all that the drain was announced for. */
const needsDrain: Condition = (now) =>
  now.work.vm === "resize" || planned("taints")(now) || !now.loggedIn || restartParts(now).length > 0;

/** The drain command runs these two lists, before the engine touches the VM. */
export const CHECK_ADDRESS = phases({ run: "checkAddress", when: ({ work }) => work.checksAddress });

export const BEFORE_VM = [
  ...phases(
    { run: "logInIfUp", when: ({ work }) => work.before === "drain" },
    { run: "installUpdates", when: restarting("patch") },
  ),
  ...onlyIf(
    (now) => now.work.before === "drain" && needsDrain(now),
    [...phases({ run: "remakeNode", when: planned("reregistration") }), ...DRAIN],
  ),
  ...onlyIf(({ work }) => work.before === "leave", LEAVE),
];

const isFirstContact: Condition = (now) => now.isFirstContact;
const hasNoKubernetes: Condition = ({ hasKubernetes }) => !hasKubernetes;

/** What the trust command does. With `bootstrap: none` no registration follows, so it applies the other parts too. */
export const SET_UP = [
  ...phases(
    { run: "awaitBoot", when: (now) => isFirstContact(now) || !now.work.mayBeDown },
    { run: "logInIfUp", when: ({ loggedIn }) => !loggedIn },
  ),
  ...onlyIf(
    isLoggedIn,
    phases(
      {
        run: "supplySite",
        when: (now) => isFirstContact(now) || (hasNoKubernetes(now) && planned("runtime", "time")(now)),
      },
      { run: "signHostKey", when: (now) => isFirstContact(now) || planned("trust")(now) },
      { run: "finishFirstBoot", when: isFirstContact },
      { run: "prepareSystem", when: (now) => isFirstContact(now) && now.hasKubernetes },
      { run: "installPrograms", when: (now) => isFirstContact(now) && now.hasKubernetes },
      {
        run: "growDisk",
        when: (now) => hasNoKubernetes(now) && (isFirstContact(now) || planned("disk")(now)),
      },
    ),
  ),
];

/** A Node that is missing may be one whose VM the engine has just replaced, which no plan tells of. */
const needsLogin: Condition = ({ work, hasNode }) => {
  const onNode = work.parts.filter((part) => part !== "trust");
  const isApiOnly = onNode.length > 0 && onNode.every((part) => ON_THE_API.includes(part));
  return !isApiOnly || work.joins || work.vm !== "keep" || !hasNode;
};

const LOOK = phases(
  { run: "findNode", when: ({ work }) => !work.joins },
  { run: "awaitBoot", when: (now) => needsLogin(now) && !now.work.mayBeDown },
  { run: "logInIfUp", when: (now) => needsLogin(now) && now.work.mayBeDown },
  { run: "checkMembership", when: isLoggedIn },
);

/** A node joins with the version and settings that the cluster has on record, and then takes what is newer. */
const JOIN = [
  ...onlyIf(
    ({ hasJoined }) => !hasJoined,
    phases(
      { run: "prepareSystem", when: ({ due }) => due.includes("runtime") },
      { run: "initialise", when: ({ initialises }) => initialises },
      { run: "join", when: ({ initialises }) => !initialises },
    ),
  ),
  ...onlyIf(
    (now) => isJoining(now) && restartParts(now).length > 0,
    [...phases({ run: "countMasters", when: isMaster }, { run: "checkParts" }), ...DRAIN],
  ),
];

/** Its Node is new, or may not be the one that the kubelet knew. */
const hasFreshNode: Condition = (now) =>
  !now.justJoined && (!now.hasNode || planned("restored", "reregistration")(now));

const APPLY = phases(
  { run: "tidyMarks" },
  { run: "renewExpiredMasters", when: ({ controlPlaneExpired }) => controlPlaneExpired },
  { run: "applyTime", when: planned("time"), onFailure: "recover" },
  { run: "applyMirrors", when: planned("mirrors"), onFailure: "recover" },
  { run: "applyFirewall", when: planned("firewall"), onFailure: "recover" },
  // A node that was down at its turn has been drained without them.
  { run: "installUpdates", when: restarting("patch"), onFailure: "recover" },
  { run: "applyRuntime", when: restarting("runtime"), onFailure: "recover" },
  { run: "upgrade", when: restarting("version"), onFailure: "recover" },
  { run: "applyKubelet", when: restarting("kubelet"), onFailure: "recover" },
  {
    run: "restartControlPlane",
    when: restarting("controlPlane", "etcd", "certificates"),
    onFailure: "recover",
  },
  { run: "reboot", when: restarting("patch", "reboot") },
  { run: "applyEndpoint", when: (now) => isMaster(now) && (isJoining(now) || planned("endpoint")(now)) },
  { run: "holdEndpoint", when: (now) => isMaster(now) && !isJoining(now) && !planned("endpoint")(now) },
  { run: "applyLogins", when: planned("logins") },
  { run: "dropNodeOfEarlierMachine", when: (now) => !isMaster(now) && hasFreshNode(now) },
  // A Node that the kubelet made would take pods before it had its taints.
  { run: "makeNode", when: (now) => planned("reregistration")(now) && !now.hasNode && !now.justJoined },
  { run: "renewKubeletCertificates", when: (now) => planned("kubeletCertificates")(now) && !now.justJoined },
  { run: "restartKubelet", when: (now) => hasFreshNode(now) || now.kubeletExpired },
  { run: "growDisk", when: (now) => isJoining(now) || planned("disk")(now) },
);

/** Its Node may lack all that drover writes there. */
const hasBareNode: Condition = (now) => isJoining(now) || hasFreshNode(now) || planned("membership")(now);
const canReachNode: Condition = ({ loggedIn, hasNode }) => loggedIn || hasNode;

const RETURN = phases(
  { run: "awaitReady", when: isLoggedIn },
  {
    run: "applyServing",
    when: (now) =>
      now.loggedIn &&
      now.needsServing &&
      (isJoining(now) || planned("serving", "kubeletCertificates", "kubelet", "addresses")(now)),
    onFailure: "uncordon",
  },
  {
    run: "describeNode",
    when: (now) => now.loggedIn && (hasBareNode(now) || planned("addresses", "kubelet", "taints")(now)),
  },
  { run: "applyTaints", when: (now) => !now.loggedIn && now.hasNode && planned("taints")(now) },
  { run: "applyLabels", when: (now) => canReachNode(now) && (hasBareNode(now) || planned("labels")(now)) },
  { run: "markAsKubeadmDoes", when: (now) => now.loggedIn && hasFreshNode(now) },
  { run: "followPodRange", when: (now) => now.loggedIn && hasFreshNode(now) },
  { run: "closeUpgrade", when: (now) => now.loggedIn && isMaster(now) },
  {
    run: "mendStoredConfiguration",
    when: (now) => now.loggedIn && isMaster(now) && planned("builtins")(now),
    onFailure: "uncordon",
  },
  {
    run: "updateBuiltins",
    when: (now) => now.loggedIn && isMaster(now) && (isJoining(now) || planned("builtins")(now)),
    onFailure: "uncordon",
  },
  // It comes after the built-ins, as their update may be what mends kube-proxy.
  {
    run: "awaitPodNetwork",
    when: (now) =>
      now.loggedIn && (now.outOfService || isJoining(now) || now.work.vm === "resize" || hasFreshNode(now)),
  },
  { run: "uncordon" },
  {
    run: "applyBackups",
    when: (now) =>
      now.loggedIn && isMaster(now) && (planned("backups")(now) || (isJoining(now) && now.hasBackups)),
  },
  // If this master took the API down, the plan could not see which workers that run had marked as due.
  { run: "forgetDueNodes", when: (now) => now.loggedIn && isMaster(now) && now.work.begun !== undefined },
);

/** What the registration command does: it makes the node a Ready member, from whatever state it is in. */
export const REGISTRATION = [...LOOK, ...onlyIf(isLoggedIn, [...JOIN, ...APPLY]), ...RETURN];

/** What the trust command reports once its phases have run. */
export function setUpLeftovers({ loggedIn, hasKubernetes, work }: Situation): Leftovers {
  const putOff = loggedIn ? [] : work.parts.filter((part) => !hasKubernetes || part === "trust");
  return putOff.length > 0 ? { putOff } : {};
}

/** What the registration command reports once its phases have run. */
export function registrationLeftovers(now: Situation): Leftovers {
  const { loggedIn, hasNode, work, due, unfinished } = now;
  const missed = work.parts.filter((part) => part !== "trust" && !(hasNode && ON_THE_API.includes(part)));
  const owed = due.filter((part) => part === "version" || putsOffRestart(now));
  const putOff = loggedIn ? unionOf(unfinished, owed) : missed;
  // Certificates that were renewed under a request which was then withdrawn are as good as any.
  const behind = due.filter((part) => part !== "certificates" && !putOff.includes(part));
  return { ...(putOff.length > 0 && { putOff }), ...(behind.length > 0 && { behind }) };
}
