/** A step's view of one node of the site. src/registration/login.ts has the real one. */
import semver from "semver";
import { type Part, RESTART_PARTS } from "../../src/model/parts.js";
import type { NodeRecord } from "../../src/model/roster.js";
import { type Briefing, workOf } from "../../src/registration/briefing.js";
import { type Situation, situationOf } from "../../src/registration/phases.js";
import { refuse } from "./disruption.js";
import { type Contents, HALF, type Site, type Vm } from "./site.js";

export const CANNOT_GO_BACK = "the control plane can't go back";

export class Login {
  readonly now: Situation;

  constructor(
    readonly site: Site,
    readonly briefing: Briefing,
    readonly record: NodeRecord,
    readonly wanted: Contents,
  ) {
    const seen = () => (this.now.loggedIn ? this.vm : undefined);
    const dueOn = (vm?: Vm) =>
      RESTART_PARTS.filter((part) =>
        part === "patch" || part === "reboot"
          ? vm && this.now.work.parts.includes(part) && vm.parts[part] !== this.requestsFor(part)
          : vm && (vm.parts[part] === HALF || (wanted[part] && vm.parts[part] !== wanted[part])),
      );
    this.now = {
      ...situationOf(workOf(briefing, record.name), record.role),
      needsServing: wanted.serving !== undefined,
      hasBackups: briefing.spec.backups !== undefined,
      get due() {
        return dueOn(seen());
      },
      get unfinished() {
        return dueOn(seen()).filter((part) => seen()?.parts[part] === HALF);
      },
      get controlPlaneExpired() {
        return seen()?.isExpired ?? false;
      },
    };
  }

  get vm() {
    if (!this.now.loggedIn)
      throw new Error(`A phase needs a login to ${this.record.name}, and there is none`);
    return this.site.vms.get(this.record.name) as Vm;
  }

  readonly actions = {
    logInIfUp: () => {
      this.now.loggedIn = this.site.vms.get(this.record.name)?.isUp ?? false;
    },
    awaitBoot: () => {
      this.actions.logInIfUp();
      refuse(!this.now.loggedIn && "it does not answer");
    },
    checkParts: () => this.refuseToDowngrade(),
    installUpdates: () => {
      const { vm, site } = this;
      const done = this.requestsFor("patch");
      if (vm.parts.patch?.startsWith(done)) return;
      // The updates of a node with an odd number need a reboot.
      vm.parts.patch = this.record.index % 2 ? `${done} until a reboot` : done;
      vm.patchedIn = site.run;
      site.note(vm.name, "touch");
    },
  };

  requestsFor(chore: string) {
    return JSON.stringify(
      Object.entries(this.record.chores ?? {})
        .filter(([key]) => key.startsWith(chore))
        .sort(),
    );
  }

  put(...parts: Part[]) {
    for (const part of parts) this.vm.parts[part] = this.wanted[part];
    this.site.note(this.record.name, "touch");
  }

  growDisk() {
    this.vm.parts.disk = String(this.vm.diskGiB);
  }

  refuseToDowngrade() {
    const { role, kubernetesVersion } = this.record;
    const { version } = this.site.shared;
    refuse(role === "master" && version && semver.gt(version, kubernetesVersion) && CANNOT_GO_BACK);
  }
}
