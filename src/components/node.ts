import type { Command } from "@pulumi/command/local/command.js";
import * as k8s from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import { digestOf } from "../model/digest.js";
import type { NodeRecord } from "../model/roster.js";
import { ENV, type GateOutput, RUN_LEAVE } from "../model/steps.js";
import { groupOf } from "../plan/index.js";
import { firstContactKey } from "../render/first-contact.js";
import { guestinfo, macAddresses } from "../render/guestinfo.js";
import { BOOT_KEY, NODE_TYPE } from "../state/names.js";
import { createStep, storedInput } from "./commands.js";
import type { Context } from "./context.js";
import { gateInput, registerInput, trustInput } from "./inputs.js";
import { edgesAfter, succeeded, type Wait } from "./order.js";
import type { NodeTransform } from "./transforms.js";
import { untraced } from "./untraced.js";
import { createMachine, type Transform, type VirtualMachine } from "./vsphere/index.js";
import { OWNER_KEY, ownerMark } from "./vsphere/owner.js";

export interface NodeArgs {
  /** What the nodes of one cluster share. */
  context: Context;
  record: NodeRecord;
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
  /** Checks a new node's address, and drains an old node before its VM restarts. */
  readonly drain: Command;
  readonly vm: VirtualMachine;
  readonly trust: Command;
  /** Absent with `bootstrap: none`, as is the patch. */
  readonly registration?: Command;
  patch?: k8s.core.v1.NodePatch;
  readonly #name: string;
  readonly #context: Context;

  constructor(name: string, args: NodeArgs, opts: pulumi.ComponentResourceOptions = {}) {
    super(NODE_TYPE, name, {}, opts);
    const { context, record } = args;
    const { spec, plan, previous, replaced, contact, run, transform } = context;
    this.record = record;
    this.#name = name;
    this.#context = context;
    const input = spec.bootstrap === "kubeadm" ? registerInput(plan.roster, record) : undefined;
    // Plain values, so they are stored at once, and no refresh can erase them.
    this.registerOutputs({
      principal: contact.principal,
      record,
      intent: input && digestOf(storedInput(input)),
    });

    const stored = replaced.has(record.name) ? undefined : previous.nodes.get(record.name);
    const machineAfter = stored ? args.machineAfter : context.clones(args.machineAfter, () => this.vm);
    this.drain = createStep(
      `${name}-drain`,
      {
        input: gateInput(context, record),
        run,
        transform: this.#bind(transform.drain),
      },
      { parent: this, dependsOn: machineAfter },
    );
    const restarted = {
      [ENV.after]: this.drain.stdout.apply((text) => (JSON.parse(text) as GateOutput).nonce),
    };

    const key = context.secret.apply((secret) => firstContactKey(secret, record));
    this.vm = this.#createMachine(key.privateKey, machineAfter);
    this.trust = createStep(
      `${name}-trust`,
      {
        input: trustInput(spec, plan.roster, record),
        run,
        environment: {
          [ENV.machine]: this.vm.id,
          [ENV.firstContactKey]: pulumi.unsecret(key.publicKey),
          ...(!input && restarted),
        },
        addPreviousOutputInEnv: true,
        transform: this.#bind(transform.trust),
      },
      { parent: this },
    );
    if (!input) return;

    // Masters join one at a time as it is, and must not queue behind workers.
    const joinAfter =
      record.role === "master" || stored?.registered
        ? args.joinAfter
        : context.joins(Promise.all([args.joinAfter, succeeded([this.trust])]), () => registration);
    const registration: Command = createStep(
      `${name}-join`,
      {
        input,
        run,
        environment: {
          ...restarted,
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
        ignoreChanges: [`environment.${ENV.contact}`],
      },
    );
    this.registration = registration;
  }

  /** The resource whose success says that this node is back in service. */
  get last(): pulumi.CustomResource {
    return this.patch ?? this.registration ?? this.trust;
  }

  /** Gives the Node its labels and annotations. A step of its own, as the provider needs a master first. */
  label(provider: k8s.Provider): void {
    if (!this.registration) return;
    const { name, labels, annotations, epoch } = this.record;
    const args: k8s.core.v1.NodePatchArgs = {
      metadata: {
        name,
        labels,
        annotations: {
          ...annotations,
          "drover/epoch": String(epoch),
          // One manager throughout, so that a label which is dropped from the file goes from the Node.
          "pulumi.com/patchFieldManager": "drover",
          "pulumi.com/patchForce": "true",
        },
      },
    };
    // A Node made anew has no labels, and deleting a patch whose Node is gone would make a ghost of it.
    const opts = {
      parent: this,
      provider,
      dependsOn: [this.registration],
      replaceWith: [this.registration],
      retainOnDelete: true,
    };
    this.#bind(this.#context.transform.patch)(args, opts);
    this.patch = untraced(() => new k8s.core.v1.NodePatch(this.#name, args, opts));
  }

  #createMachine(hostKey: pulumi.Output<string>, wait: Wait | undefined): VirtualMachine {
    const { record } = this;
    const { spec, contact, authorities, machines, resized, transform } = this.#context;
    const machine = machines.get(record.name);
    if (!machine) throw new Error(`${record.name} is not in the cluster's roster`);
    const guest = { environment: spec.environment, group: groupOf(spec, record), record };
    const trust = { principal: contact.principal, userAuthorities: authorities.user };
    const data = hostKey.apply((firstContactKey) => guestinfo(guest, { ...trust, firstContactKey }));
    const extraConfig = {
      "guestinfo.metadata": data.metadata,
      "guestinfo.metadata.encoding": "gzip+base64",
      "guestinfo.userdata": data.userdata,
      "guestinfo.userdata.encoding": "gzip+base64",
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
        // A VM reboots only when the plan says so. Drift that this run's own refresh finds waits for the next.
        ignoreChanges: resized.has(record.name) ? [] : ["numCpus", "memory"],
      },
    );
  }

  #bind<Args>(transform: NodeTransform<Args> | undefined): Transform<Args> {
    return (args, opts) => transform?.(args, opts, this.record);
  }
}
