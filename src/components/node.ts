import type { Command } from "@pulumi/command/local/command.js";
import * as pulumi from "@pulumi/pulumi";
import type { NodeRecord } from "../model/roster.js";
import { ENV, RUN_LEAVE } from "../model/steps.js";
import { getsNewVm, type NodeWork } from "../model/work.js";
import { groupOf } from "../plan/index.js";
import { firstContactKey } from "../render/first-contact.js";
import { macAddresses } from "../render/guestinfo.js";
import { nodeInputsOf, nodeOutputsOf } from "../state/attempt.js";
import { BOOT_KEY, COMMAND_SUFFIX, NODE_TYPE } from "../state/names.js";
import { createStep } from "./commands.js";
import type { Context } from "./context.js";
import { watchFirstContact } from "./first-contact.js";
import { bootData } from "./guest.js";
import { appliesNothing, isReplay } from "./operation.js";
import { edgesAfter, succeeded, type Wait } from "./order.js";
import type { NodeTransform } from "./transforms.js";
import { createMachine, type Transform, type VirtualMachine } from "./vsphere/index.js";
import { OWNER_KEY, ownerMark } from "./vsphere/owner.js";

export interface NodeArgs {
  /** What the nodes of one cluster share. */
  context: Context;
  record: NodeRecord;
  work: NodeWork;
  /** Nothing is done to the VM before this. */
  machineAfter?: Wait;
  /** It does not join before this. */
  joinAfter?: Wait;
  /** The registrations of all older masters, for a master. */
  elders?: Command[];
}

/** One master or worker: a VM, trusted over SSH and registered with Kubernetes. */
export class Node extends pulumi.ComponentResource {
  readonly record: NodeRecord;
  /** Checks a new node's address, and drains an old node or takes it out of the cluster before it changes. */
  readonly drain: Command;
  readonly vm: VirtualMachine;
  readonly trust: Command;
  /** Absent with `bootstrap: none`. */
  readonly registration?: Command;
  readonly #name: string;
  readonly #context: Context;
  readonly #work: NodeWork;

  constructor(name: string, args: NodeArgs, opts: pulumi.ComponentResourceOptions = {}) {
    super(NODE_TYPE, name, {}, opts);
    const { context, record, work } = args;
    const { spec, contact, run, transform } = context;
    this.record = record;
    this.#name = name;
    this.#context = context;
    this.#work = work;
    const registers = spec.bootstrap === "kubeadm";
    const inputs = nodeInputsOf(context, record, work);
    // Plain values, so they are stored at once, and no refresh can erase them.
    const outputs = { principal: contact.principal, ...nodeOutputsOf(context, record, work) };
    this.registerOutputs(isReplay() ? context.previous.nodeOutputs.get(name) : outputs);

    const machineAfter = getsNewVm(work)
      ? context.clones(args.machineAfter, () => this.vm)
      : args.machineAfter;
    this.drain = createStep(
      `${name}${COMMAND_SUFFIX.drain}`,
      {
        input: inputs.drain,
        run,
        transform: this.#bind(transform.drain),
      },
      { parent: this, dependsOn: machineAfter },
    );

    const key = context.secret.apply((secret) => firstContactKey(secret, record));
    this.vm = this.#createMachine(key.privateKey, machineAfter);
    this.trust = createStep(
      `${name}${COMMAND_SUFFIX.trust}`,
      {
        input: inputs.trust,
        run,
        environment: {
          [ENV.machine]: this.vm.id,
          [ENV.firstContactKey]: pulumi.unsecret(key.publicKey),
        },
        addPreviousOutputInEnv: true,
        transform: this.#bind(transform.trust),
      },
      { parent: this, ignoreChanges: [`environment.${ENV.after}`] },
    );
    const site = context.machines.get(record.name)?.needs.site;
    if (site && work.joins && !appliesNothing())
      watchFirstContact(site, this.vm, this.trust, spec.timeouts.bootSeconds);
    if (!registers) return;

    // Masters join one at a time as it is, and must not queue behind workers.
    const joinAfter =
      record.role === "master" || !work.joins
        ? args.joinAfter
        : context.joins(Promise.all([args.joinAfter, succeeded([this.trust])]), () => registration);
    const registration: Command = createStep(
      `${name}${COMMAND_SUFFIX.registration}`,
      {
        input: inputs.registration,
        run,
        environment: {
          [ENV.contact]: context.storedContact,
          ...(spec.cloudProvider && { [ENV.machine]: this.vm.id }),
        },
        delete: RUN_LEAVE,
        triggers: [this.vm.id],
        transform: this.#bind(transform.registration),
      },
      {
        parent: this,
        dependsOn: edgesAfter(joinAfter, [this.trust, ...(args.elders ?? [])]),
        deleteBeforeReplace: true,
        deletedWith: context.lifetime,
        ignoreChanges: [ENV.contact, ENV.after].map((name) => `environment.${name}`),
      },
    );
    this.registration = registration;
  }

  /** The resource whose success says that this node is back in service. */
  get last(): pulumi.CustomResource {
    return this.registration ?? this.trust;
  }

  #createMachine(hostKey: pulumi.Output<string>, wait: Wait | undefined): VirtualMachine {
    const { record } = this;
    const { spec, contact, authorities, machines, transform } = this.#context;
    const machine = machines.get(record.name);
    if (!machine) throw new Error(`${record.name} is not in the cluster's roster`);
    const guest = { environment: spec.environment, group: groupOf(spec, record), record };
    const extraConfig = {
      ...bootData(guest, contact.principal, authorities, hostKey),
      [BOOT_KEY]: JSON.stringify(machine.boot),
      [OWNER_KEY]: this.#context.secret.apply((secret) => ownerMark(secret, record)),
    };
    return createMachine(
      `${this.#name}${machine.suffix}`,
      {
        ...machine.needs,
        macAddresses: macAddresses(guest),
        extraConfig,
        transform: this.#bind(transform.vm),
      },
      {
        parent: this,
        dependsOn: edgesAfter(wait, [this.drain]),
        deletedWith: this.#context.retainedWith,
        // A VM reboots only when the plan says so. Drift that this run's own refresh finds waits for the next.
        ignoreChanges: this.#work.vm === "resize" ? [] : ["numCpus", "memory"],
      },
    );
  }

  #bind<Args>(transform: NodeTransform<Args> | undefined): Transform<Args> {
    return (args, opts) => transform?.(args, opts, this.record);
  }
}
