/** What the phases of `REGISTRATION` do to the site. src/registration/steps/registration.ts has the real ones. */
import semver from "semver";
import type { Part } from "../../src/model/parts.js";
import { mastersBefore, notDrained } from "../../src/registration/briefing.js";
import { restartParts } from "../../src/registration/life.js";
import { lacksMasters, whyNotJoin } from "../../src/registration/quorum.js";
import { dropDeadMembers, refuse } from "./disruption.js";
import { RolledBack } from "./faults.js";
import type { Login } from "./login.js";
import { HALF } from "./site.js";

export function joiningOn(login: Login) {
  const { site, briefing, record, now, wanted } = login;
  const { name, address } = record;
  const isMaster = record.role === "master";
  const becomeMember = () => {
    const { vm } = login;
    const { version, controlPlane, etcd } = site.shared;
    login.put("kubelet", "certificates");
    Object.assign(vm.parts, { version }, isMaster && { controlPlane, etcd });
    Object.assign(vm, { hasJoined: true, certifiedIn: { kubelet: site.run, controlPlane: site.run } });
    if (isMaster) site.members.set(address, vm.id);
    site.startKubelet(vm);
    Object.assign(now, { hasJoined: true, justJoined: true });
  };
  return {
    findNode() {
      now.hasNode = !site.hasApi() || site.nodes.has(name);
      now.outOfService = site.hasApi() && site.nodes.get(name)?.isCordoned === true;
    },
    checkMembership() {
      const { vm } = login;
      now.hasJoined = vm.hasJoined && (!isMaster || !site.hasApi(name) || site.members.has(address));
      const hasCluster = briefing.contact.masters.some(
        (peer) => peer.name !== name && site.vms.get(peer.name)?.hasJoined,
      );
      now.initialises =
        !now.hasJoined && briefing.firstMaster === name && (!!briefing.restore || !hasCluster);
      now.outOfService ||= isMaster && !site.servesApi(vm);
    },
    prepareSystem: () => login.put("firewall", "mirrors", "runtime"),
    initialise() {
      if (site.members.size > 0 && !briefing.restore) site.harms.push(`${name} started a second cluster`);
      site.members.clear();
      const { version, controlPlane, etcd, builtins } = wanted;
      site.shared = { version, controlPlane, etcd, builtins };
      const workers = briefing.roster.nodes.filter(({ role }) => role === "worker").map((each) => each.name);
      site.nodes = structuredClone(new Map([...site.backup].filter(([each]) => workers.includes(each))));
      for (const vm of site.vms.values()) vm.isAhead = vm.hasJoined;
      becomeMember();
    },
    join() {
      site.needApi(name);
      if (isMaster) {
        site.members.delete(address);
        dropDeadMembers(site, briefing);
        refuse(whyNotJoin(site.etcd()));
      }
      site.nodes.delete(name);
      becomeMember();
    },
    countMasters() {
      now.awaitsMasters = lacksMasters(site.members.size, mastersBefore(briefing));
    },
  };
}

export function applyingOn(login: Login) {
  const { site, record, now, wanted } = login;
  const restart = (...parts: Part[]) => {
    site.takeDown(login.vm, "restart");
    login.put(...parts);
  };
  const half = (...parts: Part[]) => {
    for (const part of parts) login.vm.parts[part] = HALF;
  };
  const ofControlPlane = () =>
    restartParts(now).filter((part) => ["controlPlane", "etcd", "certificates"].includes(part));
  const runKubeadm = () => {
    login.refuseToDowngrade();
    const { version = HALF } = login.vm.parts;
    if (version === HALF || semver.lt(version, record.kubernetesVersion)) site.needApi();
    if (record.role === "master") site.shared.version = wanted.version;
  };
  const renew = (vm = login.vm) => {
    site.note(vm.name, "renew");
    vm.parts.certificates = wanted.certificates;
    vm.certifiedIn.controlPlane = site.run;
    vm.isExpired = false;
  };
  const holdEndpoint = () => {
    login.vm.holdsEndpoint = true;
    login.vm.parts.endpoint ??= wanted.endpoint;
  };
  const actions = {
    tidyMarks() {},
    renewExpiredMasters() {
      refuse(!now.work.parts.includes("certificates") && "its certificates have expired");
      for (const vm of site.vms.values()) if (vm.isUp && vm.isExpired) renew(vm);
    },
    applyTime: () => login.put("time"),
    applyMirrors: () => login.put("mirrors"),
    applyFirewall: () => login.put("firewall"),
    applyServing: () => login.put("serving"),
    applyRuntime: () => restart("runtime"),
    upgrade() {
      runKubeadm();
      restart("version", "kubelet");
      site.startKubelet(login.vm);
    },
    applyKubelet() {
      restart("kubelet");
      site.startKubelet(login.vm);
    },
    restartControlPlane() {
      const parts = ofControlPlane();
      restart(...parts);
      if (parts.includes("certificates")) renew();
      if (parts.some((part) => part !== "certificates"))
        Object.assign(site.shared, { controlPlane: wanted.controlPlane, etcd: wanted.etcd });
    },
    recover(error?: unknown) {
      holdEndpoint();
      if (error instanceof RolledBack && site.isReady(login.vm)) site.cordon(record.name, false);
    },
    reboot() {
      const { vm } = login;
      site.takeDown(vm, "restart");
      site.note(vm.name, "reboot");
      if (now.due.includes("reboot")) vm.parts.reboot = login.requestsFor("reboot");
      vm.parts.patch = vm.parts.patch?.replace(" until a reboot", "");
      vm.rebootedIn = site.run;
      site.startKubelet(vm);
    },
    applyEndpoint() {
      login.put("endpoint");
      holdEndpoint();
    },
    holdEndpoint,
    applyLogins() {},
    applyBackups: () => login.put("backups"),
    dropNodeOfEarlierMachine() {},
    makeNode() {
      site.needApi();
      if (!site.nodes.has(record.name))
        site.nodes.set(record.name, { isCordoned: false, parts: { taints: wanted.taints } });
    },
    renewKubeletCertificates() {
      login.vm.certifiedIn.kubelet = site.run;
      site.startKubelet(login.vm);
    },
    restartKubelet: () => site.startKubelet(login.vm),
    growDisk: () => login.growDisk(),
  };
  const cutOff = (parts: () => Part[]) => () => {
    const due = parts();
    restart();
    half(...due);
  };
  const halves = {
    applyTime: () => half("time"),
    applyBackups: () => half("backups"),
    applyMirrors: () => half("mirrors"),
    applyEndpoint: () => half("endpoint"),
    applyRuntime: cutOff(() => ["runtime"]),
    applyKubelet: cutOff(() => ["kubelet"]),
    restartControlPlane: cutOff(ofControlPlane),
    upgrade() {
      runKubeadm();
      cutOff(() => ["version"])();
    },
  };
  return { actions, halves };
}

export function returningOn({ site, briefing, record, wanted }: Login) {
  const describe = (...parts: Part[]) => {
    site.needApi();
    const node = site.nodes.get(record.name);
    refuse(!node && "the cluster has no such Node");
    for (const part of parts) Object.assign(node?.parts ?? {}, { [part]: wanted[part] });
    site.note(record.name, "touch");
  };
  return {
    awaitReady: () =>
      refuse(!(site.hasApi() && site.isReady(site.vms.get(record.name))) && "it is not Ready"),
    describeNode: () => describe("taints", "addresses"),
    applyTaints: () => describe("taints"),
    applyLabels: () => describe("labels"),
    markAsKubeadmDoes() {},
    followPodRange() {},
    awaitPodNetwork() {},
    uncordon() {
      site.needApi();
      site.cordon(record.name, false);
    },
    forgetDueNodes: () => site.avoid(notDrained(briefing), false),
    closeUpgrade() {},
    mendStoredConfiguration() {
      const stored = ["version", "controlPlane", "etcd"] as const;
      if (stored.every((part) => site.vms.get(record.name)?.parts[part] === wanted[part]))
        for (const part of stored) site.shared[part] = wanted[part];
    },
    updateBuiltins() {
      const masters = briefing.roster.nodes.filter(
        ({ name, role }) => role === "master" && site.nodes.has(name),
      );
      const vms = masters.map(({ name }) => site.vms.get(name));
      if (vms.every((vm) => site.isReady(vm) && vm?.parts.version === wanted.version))
        site.shared.builtins = wanted.builtins;
    },
  };
}
