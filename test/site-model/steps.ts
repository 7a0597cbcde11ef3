/** The commands' steps. Each runs drover's own list of phases, with actions that work on the model. */
import type { NodeRecord, NodeRef } from "../../src/model/roster.js";
import type { Spec } from "../../src/model/spec.js";
import type { RegistrationOutput, TrustOutput } from "../../src/model/steps.js";
import { idleWork, needsPreparing } from "../../src/model/work.js";
import { type Briefing, dueAfter, workOf } from "../../src/registration/briefing.js";
import * as life from "../../src/registration/life.js";
import { runPhases, situationOf } from "../../src/registration/phases.js";
import { contentsOf } from "./contents.js";
import { disruptionOn, refuse } from "./disruption.js";
import type { Faults } from "./faults.js";
import { Login } from "./login.js";
import { applyingOn, joiningOn, returningOn } from "./registration.js";
import { HALF, type Site } from "./site.js";

export class Steps {
  constructor(
    private readonly site: Site,
    private readonly spec: Spec,
    private readonly briefing: Briefing,
    private readonly faults: Faults,
  ) {}

  #loginTo(record: NodeRecord) {
    return new Login(this.site, this.briefing, record, contentsOf(this.spec, record));
  }

  async prepare() {
    for (const record of this.briefing.roster.nodes) {
      if (!needsPreparing(workOf(this.briefing, record.name))) continue;
      const { now, actions } = this.#loginTo(record);
      const all = {
        ...actions,
        checkProgramsExist: () => refuse(!record.kubernetesVersion && "there are no such programs"),
      };
      await runPhases(life.PREPARE, now, this.faults.around(record.name, "prepare", all));
    }
  }

  async drain(record: NodeRecord) {
    const { site, briefing, faults } = this;
    const login = this.#loginTo(record);
    const { actions, halves } = disruptionOn(
      site,
      briefing,
      record,
      login.now,
      dueAfter(briefing, record.name),
    );
    const checkAddress = () =>
      refuse(
        [...site.vms.values()].some((vm) => vm.address === record.address && vm.isUp) &&
          "its address answers",
      );
    const remakeNode = () => {
      if (site.hasApi() && !site.nodes.has(record.name))
        site.nodes.set(record.name, { isCordoned: false, parts: {} });
    };
    const own = { checkAddress, remakeNode };
    const all = faults.around(record.name, "drain", { ...login.actions, ...actions, ...own }, halves);
    await runPhases([...life.CHECK_ADDRESS, ...life.BEFORE_VM], login.now, all);
  }

  async trust(record: NodeRecord, machine: string, earlier?: TrustOutput): Promise<TrustOutput> {
    const login = this.#loginTo(record);
    const { now } = login;
    now.hasKubernetes = this.spec.bootstrap !== "none";
    now.isFirstContact = earlier?.machine !== machine;
    const actions = {
      ...login.actions,
      supplySite: () => (now.hasKubernetes ? login.put("time") : login.put("time", "runtime")),
      signHostKey() {
        login.put("trust");
        if (!now.hasKubernetes) login.vm.certifiedIn.kubelet = login.site.run;
      },
      finishFirstBoot() {},
      prepareSystem: () => login.put("firewall", "mirrors", "runtime"),
      installPrograms() {},
      growDisk: () => login.growDisk(),
    };
    const halves = { signHostKey: () => Object.assign(login.vm.parts, { trust: HALF }) };
    await runPhases(life.SET_UP, now, this.faults.around(record.name, "trust", actions, halves));
    if (now.loggedIn && !now.hasKubernetes) login.vm.hasServed = true;
    return { machine, hostKey: machine, ...life.setUpLeftovers(now) };
  }

  async registration(record: NodeRecord): Promise<RegistrationOutput> {
    const login = this.#loginTo(record);
    const [disruption, applying] = [
      disruptionOn(this.site, this.briefing, record, login.now),
      applyingOn(login),
    ];
    const actions = this.faults.around(
      record.name,
      "registration",
      {
        ...login.actions,
        ...disruption.actions,
        ...joiningOn(login),
        ...applying.actions,
        ...returningOn(login),
      },
      { ...disruption.halves, ...applying.halves },
    );
    await runPhases(life.REGISTRATION, login.now, actions);
    if (login.now.loggedIn) login.vm.hasServed = true;
    return { identity: "the CA", ...life.registrationLeftovers(login.now) };
  }

  async members() {
    const { site, briefing } = this;
    site.needApi();
    const isUp = ({ name }: NodeRef) => Number(site.vms.get(name)?.isUp ?? false);
    const waveOf = ({ name }: NodeRef) => workOf(briefing, name).wave;
    const leaving = briefing.leaving.toSorted((a, b) => isUp(a) - isUp(b) || waveOf(a) - waveOf(b));
    for (const { name } of leaving) site.cordon(name, true);
    try {
      for (const node of leaving) await this.#leave(node, "members");
    } catch (error) {
      if (!this.faults.isCutOff) for (const node of leaving.filter(isUp)) site.cordon(node.name, false);
      throw error;
    }
  }

  /** A registration's stored delete. */
  async unregister(node: NodeRef) {
    if (node.role !== "master" || !this.briefing.restore) await this.#leave(node, "leave");
  }

  #leave(node: NodeRef, step: string) {
    const now = situationOf(idleWork(node.name), node.role);
    const { actions, halves } = disruptionOn(this.site, this.briefing, node, now);
    return runPhases(life.LEAVE, now, this.faults.around(node.name, step, actions, halves));
  }
}
