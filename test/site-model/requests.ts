/** Keeps count of the requests that a story has made, to see that each acts, and only once. */
import type { Spec } from "../../src/model/spec.js";
import { keysBehind } from "../../src/plan/boot.js";
import { bootOf } from "../../src/plan/index.js";
import type { Site } from "./site.js";
import type { Survey } from "./survey.js";

interface Request {
  kind: string;
  /** The nodes that it is for, each with the run that first had it for that node. */
  nodes: Map<string, number>;
  /** It has been carried out, so it is for no further node. */
  isSpent: boolean;
  /** How often it was put into the file. A roll or renewal that was withdrawn halfway starts afresh when it comes back. */
  times: number;
  lastRun: number;
}

function requestsIn({ requests: { replace, roll, renew, reboot = {}, patch = {} } }: Spec) {
  const named = (kind: string, values: object) =>
    Object.entries(values).map(([target, value]) => ({ kind, target, id: `${kind} ${target} ${value}` }));
  return [
    ...named("replace", replace),
    ...named("roll", roll),
    ...named("reboot", reboot),
    ...named("patch", patch),
    ...named("renew", renew ? { all: renew } : {}),
  ];
}

export class Requests {
  readonly #made = new Map<string, Request>();
  /** A node's name for each time that a restore or its removal has allowed its VM to be deleted. */
  readonly #otherDeletes: string[] = [];

  /** Called before each run. */
  note(site: Site, { spec, plan, restore }: Survey) {
    const { nodes } = plan.roster;
    for (const { kind, target, id } of requestsIn(spec)) {
      const request = this.#made.get(id) ?? { kind, nodes: new Map(), isSpent: false, times: 0, lastRun: -1 };
      const comesBack = request.lastRun < site.run && !request.isSpent && kind !== "replace";
      if (request.times === 0 || comesBack) request.times += 1;
      request.lastRun = site.run + 1;
      this.#made.set(id, request);
      for (const node of request.isSpent ? [] : nodes) {
        const vm = site.vms.get(node.name);
        const isBehind = vm && keysBehind(vm.boot, bootOf(spec, node)).length > 0;
        const isNamed = [node.name, node.group].includes(target);
        const isFor = {
          renew: true,
          replace: node.name === target,
          roll: node.group === target && isBehind,
          reboot: isNamed,
          patch: isNamed,
        }[kind];
        // A VM that has yet to serve is as its template is, and needs no reboot or patch.
        const from = ["reboot", "patch"].includes(kind) && !vm?.hasServed ? 0 : site.run + 1;
        if (isFor && !request.nodes.has(node.name)) request.nodes.set(node.name, from);
      }
    }
    const restored = restore ? nodes.filter(({ role }) => role === "master") : [];
    this.#otherDeletes.push(...[...restored, ...plan.leaving].map(({ name }) => name));
  }

  /** Called after each run. A request for a node that is not there waits for it. */
  spend(site: Site, spec: Spec, hasSucceeded: boolean) {
    for (const request of requestsIn(spec).flatMap(({ id }) => this.#made.get(id) ?? [])) {
      const { kind, nodes } = request;
      const isRolled = [...nodes].every(([name, run]) => (site.vms.get(name)?.clonedIn ?? 0) >= run);
      request.isSpent ||= kind === "replace" ? nodes.size > 0 : hasSucceeded || (kind === "roll" && isRolled);
    }
  }

  *actedTwice(site: Site) {
    for (const name of new Set(site.effects.map(({ node }) => node))) {
      const done = (kind: string, since = 0) =>
        site.effects.filter(
          (each) => each.run >= since && each.node === name && each.kind === kind && each.hasServed,
        ).length;
      const asked = (kind: string) =>
        [...this.#made.values()]
          .filter((each) => each.kind === kind && each.nodes.has(name))
          .reduce((sum, { times }) => sum + times, 0);
      const others = this.#otherDeletes.filter((each) => each === name).length;
      if (done("delete") > asked("replace") + asked("roll") + others)
        yield `${name} was replaced more often than was asked`;
      if (done("reboot") > asked("reboot") + asked("patch"))
        yield `${name} was rebooted more often than was asked`;
      if (done("renew", site.vms.get(name)?.clonedIn) > asked("renew"))
        yield `${name} was renewed more often than was asked`;
    }
  }

  *ignored(site: Site, { spec, plan }: Survey) {
    const living = plan.roster.nodes.flatMap(({ name }) => site.vms.get(name) ?? []);
    for (const { id, kind } of requestsIn(spec)) {
      for (const vm of living) {
        const { kubelet, controlPlane } = vm.certifiedIn;
        const certified = vm.role === "master" && vm.hasJoined ? Math.min(kubelet, controlPlane) : kubelet;
        const { clonedIn, rebootedIn = 0, patchedIn = 0 } = vm;
        const awaitsReboot = vm.parts.patch?.endsWith("until a reboot");
        const doneIn = {
          renew: certified,
          reboot: Math.max(clonedIn, rebootedIn),
          patch: Math.max(clonedIn, awaitsReboot ? 0 : patchedIn),
        }[kind];
        const isDone = (doneIn ?? clonedIn) >= (this.#made.get(id)?.nodes.get(vm.name) ?? 0);
        const isCurrent = kind === "roll" && !plan.behind.some(({ node }) => node === vm.name);
        if (!isDone && !isCurrent) yield `${id} has not acted on ${vm.name}`;
      }
    }
  }
}
