import type { RegistrationInput, RegistrationOutput } from "../../model/steps.js";
import { Access } from "../access.js";
import { setAvoided } from "../avoided.js";
import { type Briefing, mastersBefore, notDrained } from "../briefing.js";
import { mendStoredConfiguration, updateBuiltins } from "../builtins.js";
import { againIfBusy } from "../busy.js";
import { ControlPlane } from "../control-plane.js";
import { describeNode } from "../describe.js";
import { disruptionActions } from "../disruption.js";
import { isCordonedByDrover, uncordon } from "../drain.js";
import { listMembers } from "../etcd.js";
import { initialise, mayInitialise } from "../initialise.js";
import { inspect, mark, unmark } from "../inspect.js";
import { markShared } from "../job.js";
import { hasJoined, join } from "../join.js";
import { REGISTRATION, registrationLeftovers, restartParts } from "../life.js";
import { Login } from "../login.js";
import * as parts from "../parts/index.js";
import { type Actions, runPhases } from "../phases.js";
import { awaitPodNetwork } from "../pod-network.js";
import { report, reportLeftovers } from "../progress.js";
import { prepareSystem } from "../provision.js";
import { lacksMasters } from "../quorum.js";
import { awaitReady, watching } from "../ready.js";
import {
  dropNodeOfEarlierMachine,
  followPodRange,
  markAsKubeadmDoes,
  updateJoinTaints,
} from "../stale-node.js";

/** Runs `REGISTRATION` on one node. */
export function registration({ node }: RegistrationInput, briefing: Briefing): Promise<RegistrationOutput> {
  return Access.during(briefing.contact, async (access) => {
    const login = new Login(access, briefing, node);
    const { situation } = login;
    let found: Promise<ControlPlane> | undefined;
    // A master that drover has worked on must serve the API itself before it counts as back.
    const plane = (): Promise<ControlPlane> =>
      (found ??= ControlPlane.find(
        access,
        node.role === "master" && situation.loggedIn
          ? { only: node.name, seconds: briefing.spec.timeouts.readySeconds }
          : {},
      ));
    await runPhases(REGISTRATION, situation, {
      ...disruptionActions(access, node, situation, mastersBefore(briefing)),
      ...joinActions(access, login),
      ...applyActions(access, login),
      ...returnActions(access, briefing, login, plane),
    });
    const { identity, dataId } = await plane();
    return { identity, dataId, ...reportLeftovers(node.name, registrationLeftovers(situation)) };
  });
}

type Some = Partial<Actions<typeof REGISTRATION>>;

function joinActions(access: Access, login: Login) {
  const { situation, record } = login;
  const becomeMember = async (work: () => Promise<void>): Promise<void> => {
    const { job } = login;
    await watching(job.host, work);
    job.state = await inspect(job.host);
    Object.assign(situation, { hasJoined: true, justJoined: true });
  };
  return {
    async findNode() {
      const plane = await ControlPlane.findIfAny(access, { first: record.name, seconds: 0 });
      const live = await plane?.node(record.name);
      situation.hasNode = !plane || live !== undefined;
      situation.outOfService = isCordonedByDrover(live);
    },
    awaitBoot: () => login.awaitBoot(),
    logInIfUp: () => login.logInIfUp(),
    async checkMembership() {
      situation.hasJoined = await hasJoined(login.job);
      situation.initialises = !situation.hasJoined && (await mayInitialise(login.job));
      situation.outOfService ||= record.role === "master" && !login.job.state.apiReady;
    },
    prepareSystem: () => prepareSystem(login.job.host, login.job.briefing.spec, record.kubernetesVersion),
    initialise: () => becomeMember(() => initialise(login.job)),
    join: () => becomeMember(() => againIfBusy(record.name, () => join(login.job))),
    async countMasters() {
      const { host, briefing } = login.job;
      situation.awaitsMasters = lacksMasters((await listMembers(host)).length, mastersBefore(briefing));
    },
    checkParts: () => parts.checkParts(login.job, restartParts(situation)),
  } satisfies Some;
}

function applyActions(access: Access, login: Login) {
  const { situation, record } = login;
  const apply = (part: parts.NodePart) => () =>
    watching(login.job.host, () => parts.applyPart[part](login.job));
  return {
    async tidyMarks() {
      const { host, state } = login.job;
      if (!state.applied.data) await mark(host, { data: state.dataId });
      // A request that was withdrawn may come again with the same value, and its updates must not count as installed then.
      if (state.applied.patch && !situation.work.parts.includes("patch")) await unmark(host, "patch");
    },
    renewExpiredMasters: () =>
      parts.renewExpiredMasters(login.job, situation.work.parts.includes("certificates")),
    applyTime: apply("time"),
    applyMirrors: apply("mirrors"),
    applyFirewall: apply("firewall"),
    applyServing: apply("serving"),
    installUpdates: () => parts.installUpdates(login.job),
    reboot: () => parts.reboot(login),
    applyRuntime: apply("runtime"),
    upgrade: apply("version"),
    applyKubelet: apply("kubelet"),
    restartControlPlane() {
      const due = restartParts(situation);
      const own = (["controlPlane", "etcd", "certificates"] as const).filter((part) => due.includes(part));
      return watching(login.job.host, () => parts.restartControlPlane(login.job, own));
    },
    async recover(error?: unknown) {
      // keepalived itself keeps the endpoint off a master that is not ready.
      await parts.holdEndpoint(login.job);
      if (error instanceof parts.RolledBack) await uncordon(await ControlPlane.find(access), record.name);
    },
    applyEndpoint: apply("endpoint"),
    holdEndpoint: () => parts.holdEndpoint(login.job),
    applyBackups: apply("backups"),
    applyLogins: apply("logins"),
    dropNodeOfEarlierMachine: () => dropNodeOfEarlierMachine(login.job),
    makeNode: async () => describeNode(await ControlPlane.find(access), login.job, false),
    renewKubeletCertificates: apply("kubeletCertificates"),
    restartKubelet: () => parts.restartKubelet(login.job),
    growDisk: () => parts.applyPart.disk(login.job),
  } satisfies Some;
}

function returnActions(access: Access, briefing: Briefing, login: Login, plane: () => Promise<ControlPlane>) {
  const { situation, record } = login;
  return {
    async awaitReady() {
      const api = await plane();
      // Until the cluster has been whole once, the pod network is yet to come, and the members command waits.
      const needsNetwork =
        briefing.hasPodNetwork && (briefing.settled || isCordonedByDrover(await api.node(record.name)));
      const seconds = briefing.spec.timeouts.readySeconds;
      await awaitReady(access, api, [{ ...record, bootId: login.job.state.bootId }], {
        seconds,
        needsNetwork,
      });
      report(record.name, needsNetwork ? "ready" : "joined");
    },
    async describeNode() {
      await describeNode(await plane(), login.job, situation.justJoined);
      if (!situation.justJoined) await updateJoinTaints(await plane(), login.job.host, record);
    },
    async applyTaints() {
      await parts.applyTaints(await plane(), record);
      // A node that is down keeps its flags, until a run next describes its Node.
      const host = record.role === "worker" ? await access.connectIfUp(record) : undefined;
      if (host) await updateJoinTaints(await plane(), host, record);
    },
    applyLabels: async () => parts.applyLabels(await plane(), record),
    markAsKubeadmDoes: async () => markAsKubeadmDoes(await plane(), record),
    async awaitPodNetwork() {
      const isYetToCome = briefing.beforeNetworkEdit.includes(record.role);
      if (briefing.hasPodNetwork && briefing.settled && !isYetToCome)
        await awaitPodNetwork(await plane(), login.job.host, briefing.spec.timeouts.readySeconds);
    },
    followPodRange: async () => followPodRange(await plane(), login.job),
    uncordon: async () => uncordon(await plane(), record.name),
    forgetDueNodes: async () => setAvoided(await plane(), notDrained(briefing), false),
    // An upgrade has got through this master, or was taken back. The next one needs a backup of its own.
    closeUpgrade: async () => markShared(await plane(), { "upgrading-from": undefined }),
    mendStoredConfiguration: async () => mendStoredConfiguration(await plane(), login.job),
    updateBuiltins: async () => updateBuiltins(await plane(), login.job),
  } satisfies Some;
}
