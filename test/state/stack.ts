import type { Facts, Plan } from "../../src/model/plan.js";
import type { NodeRecord } from "../../src/model/roster.js";
import { getsNewVm, type NodeWork } from "../../src/model/work.js";
import { planRun } from "../../src/plan/index.js";
import { clusterInputsOf, clusterOutputsOf, nodeInputsOf, nodeOutputsOf } from "../../src/state/attempt.js";
import * as names from "../../src/state/names.js";
import { readPrevious } from "../../src/state/previous.js";
import type { StoredResource } from "../../src/state/resources.js";
import type { Keys } from "../plan/planning.js";
import { specWith } from "../support/specs.js";

const { CLUSTER_TYPE, NODE_TYPE, COMMAND_TYPE, MACHINE_TYPE, LIFETIME_TYPE, COMMAND_SUFFIX } = names;
const principal = "prod.k8s.example.com";

/** A stack file's `cluster` keys, with the environment's under `env`. */
export type File = Keys & { env?: Keys };

export interface Options extends Facts {
  /** "prepare", "members", or a node's name and one of "drain", "vm", "trust" and "registration". */
  failsAt?: string;
  /** By the same names, what a step prints besides its usual result. */
  reports?: Record<string, object>;
}

class Failure extends Error {}

/** A stack's state. `up` stores what the engine would, with the program's own inputs and outputs, and runs no step. */
export class Stack {
  readonly stored = new Map<string, StoredResource>();

  static after(file: File = {}): Stack {
    return new Stack().up(file);
  }

  get previous() {
    return readPrevious(JSON.parse(JSON.stringify([...this.stored.values()])));
  }

  node(name: string) {
    return this.previous.nodes.get(name);
  }

  plan({ env, ...cluster }: File = {}, facts: Facts = {}): Plan {
    return planRun(specWith(cluster, env), this.previous, facts);
  }

  up(file: File = {}, { failsAt, reports = {}, ...facts }: Options = {}): this {
    const { env, ...cluster } = file;
    const run = { spec: specWith(cluster, env), previous: this.previous, plan: this.plan(file, facts) };
    const pass = (place: string): object => {
      if (place === failsAt) throw new Failure();
      return reports[place];
    };
    try {
      this.#carryOut(run, facts, pass);
    } catch (error) {
      if (error instanceof Failure) return this;
      throw error;
    }
    if (failsAt) throw new Error(`The run has nothing to do at "${failsAt}"`);
    return this;
  }

  /** The outputs of a node's VM, which a test may edit as a refresh would. */
  vm(name: string) {
    return this.stored.get(urnOf([NODE_TYPE, MACHINE_TYPE], name))?.outputs;
  }

  /** As a refresh does when vCenter has no such VM. */
  dropVm(name: string): this {
    this.stored.delete(urnOf([NODE_TYPE, MACHINE_TYPE], name));
    return this;
  }

  #carryOut(run, { watchRequest, restore }: Facts, pass: (place: string) => object): void {
    const plan: Plan = run.plan;
    const outputs = clusterOutputsOf(run, watchRequest);
    this.#store([], "cluster", { ...outputs, principal });
    this.#store([LIFETIME_TYPE], "lifetime", {});
    const nodes = plan.work.flatMap((work) => {
      const record = plan.roster.nodes.find(({ name }) => name === work.node);
      if (!record) return [];
      this.#store([NODE_TYPE], record.name, { principal, ...nodeOutputsOf(run, record, work) });
      return [{ work, ...this.#stepsOf(record, work, nodeInputsOf(run, record, work), pass) }];
    });
    const inputs = clusterInputsOf(run);
    const own = (name: "prepare" | "members") =>
      inputs[name] && this.#command([COMMAND_TYPE], name, { stdin: inputs[name] }, () => ({ ...pass(name) }));

    for (const { work, setUp } of nodes) if (!work.takesTurn) setUp();
    own("prepare");
    if (restore) for (const { work, setUp } of nodes) if (getsNewVm(work)) setUp();
    for (const { setUp, register } of nodes) {
      setUp();
      if (run.spec.bootstrap !== "none") register();
    }
    if (run.spec.bootstrap !== "none") own("members");
    this.#store([LIFETIME_TYPE], "lifetime", { finished: outputs.runs });
    for (const urn of this.stored.keys())
      if (plan.leaving.some(({ name }) => urn.includes(`::${name}`))) this.stored.delete(urn);
  }

  #stepsOf(record: NodeRecord, work: NodeWork, inputs: Record<string, string>, pass) {
    const { name, serial, generation } = record;
    const id = `vm-${serial}.${generation}`;
    const step = (which: string, result: object, more = {}) =>
      this.#command(
        [NODE_TYPE, COMMAND_TYPE],
        `${name}${COMMAND_SUFFIX[which]}`,
        { stdin: inputs[which], ...more },
        () => ({ ...result, ...pass(`${name} ${which}`) }),
      );
    const setUp = () => {
      step("drain", {});
      const old = this.vm(name)?.id === id ? this.vm(name) : undefined;
      const vm = {
        id,
        name,
        replaceTrigger: `${serial}.${generation}`,
        extraConfig: { [names.BOOT_KEY]: JSON.stringify(record.boot) },
        ...old,
        ...((!old || work.vm === "resize") && { numCpus: record.cpus, memory: record.memoryMiB }),
        disks: [{ label: "disk0", size: record.diskGiB ?? 20 }],
      };
      // After a failed clone the state still has the VM that was deleted to make room for it.
      if (JSON.stringify(vm) !== JSON.stringify(old)) pass(`${name} vm`);
      this.#store([NODE_TYPE, MACHINE_TYPE], name, vm);
      step("trust", { machine: id, hostKey: `key of ${id}` });
    };
    const register = () =>
      step("registration", { identity: "sha256:ca", dataId: "data" }, { triggers: [id] });
    return { setUp, register };
  }

  /** A command runs only if its input has changed, and is stored only once it has succeeded. */
  #command(types: string[], name: string, input: { stdin: string }, run: () => object): void {
    if (this.stored.get(urnOf(types, name))?.outputs.stdin === input.stdin) return;
    this.#store(types, name, { ...input, stdout: JSON.stringify(run()) });
  }

  #store(types: string[], name: string, outputs: Keys): void {
    const urn = urnOf(types, name);
    this.stored.set(urn, { urn, type: types.at(-1) ?? CLUSTER_TYPE, outputs });
  }
}

function urnOf(types: string[], name: string): string {
  return `urn:pulumi:prod::drover::${[CLUSTER_TYPE, ...types].join("$")}::${name}`;
}

/** Each node that has work, with all of it in a few words: "drain resize", or "trust time". */
export function workIn({ work }: Plan): Record<string, string> {
  const words = ({ before, vm, joins, parts }: NodeWork) =>
    [before, vm !== "keep" && vm, vm === "keep" && joins && "join", ...parts].filter(Boolean).join(" ");
  return Object.fromEntries(work.flatMap((each) => (words(each) ? [[each.node, words(each)]] : [])));
}
