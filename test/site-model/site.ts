/** The site as it really is: VMs, Nodes and etcd. drover sees it only through its steps and its look-ups. */
import type { Part } from "../../src/model/parts.js";
import type { Boot } from "../../src/model/roster.js";
import type { Role } from "../../src/model/spec.js";
import type { Member } from "../../src/registration/quorum.js";

/** What a part holds when its change was cut off. */
export const HALF = "half applied";

export type Contents = Partial<Record<Part, string>>;

export interface Vm {
  id: string;
  name: string;
  role: Role;
  address: string;
  cpus: number;
  memoryMiB: number;
  diskGiB: number;
  boot: Boot;
  folder?: string;
  parts: Contents;
  isUp: boolean;
  hasJoined: boolean;
  /** A run has seen it through to its end, so it may have held pods and data. */
  hasServed: boolean;
  /** Its kubelet knows of more than the restored cluster does. */
  isAhead: boolean;
  isExpired: boolean;
  /** keepalived runs on it. */
  holdsEndpoint: boolean;
  /** The numbers of the runs that cloned it, and that made its kubelet's and its control plane's certificates. */
  clonedIn: number;
  certifiedIn: { kubelet: number; controlPlane: number };
  /** Those of the runs that last rebooted it, and that last installed its updates. */
  rebootedIn?: number;
  patchedIn?: number;
}

export interface KubeNode {
  isCordoned: boolean;
  /** The scheduler avoids it. */
  isAvoided?: boolean;
  parts: Contents;
}

/** What was done to a node. "touch" is any change that its pods don't notice. */
export interface Effect {
  run: number;
  node: string;
  kind: "touch" | "drain" | "restart" | "renew" | "reboot" | "leave" | "delete";
  /** The node had served, on the VM that this was done to. */
  hasServed: boolean;
}

/** A step or the provider fails, as it would on a real site. */
export class Failure extends Error {}

export class Site {
  vms = new Map<string, Vm>();
  nodes = new Map<string, KubeNode>();
  /** The id of each etcd member's VM, by address. */
  members = new Map<string, string>();
  /** What the cluster holds for all its nodes: kubeadm's configuration, kube-proxy and CoreDNS. */
  shared: Contents = {};
  /** The Nodes that a restore brings back. */
  backup = new Map<string, KubeNode>();
  effects: Effect[] = [];
  /** What must never happen, and has. */
  harms: string[] = [];
  /** The lowest capacity that a drain has left. */
  lowestCapacity = Number.POSITIVE_INFINITY;
  /** How many runs have started. */
  run = 0;

  copy(): Site {
    return Object.assign(new Site(), structuredClone({ ...this }));
  }

  note(node: string, kind: Effect["kind"]) {
    this.effects.push({ run: this.run, node, kind, hasServed: this.vms.get(node)?.hasServed ?? false });
  }

  etcd(): Member[] {
    return [...this.members].map(([address, id]) => {
      const vm = [...this.vms.values()].find((each) => each.id === id);
      return { id, name: vm?.name ?? "", address, learner: false, healthy: runsControlPlane(vm) };
    });
  }

  hasQuorum() {
    return this.etcd().filter(({ healthy }) => healthy).length > this.members.size / 2;
  }

  servesApi(vm: Vm | undefined) {
    return runsControlPlane(vm) && this.members.get(vm.address) === vm.id && this.hasQuorum();
  }

  hasApi(except?: string) {
    return [...this.vms.values()].some((vm) => vm.name !== except && this.servesApi(vm));
  }

  needApi(except?: string) {
    if (!this.hasApi(except)) throw new Failure("no master answers");
  }

  isReady(vm: Vm | undefined) {
    if (!vm?.isUp || !vm.hasJoined || !this.nodes.has(vm.name)) return false;
    const { version, runtime, kubelet } = vm.parts;
    return ![version, runtime, kubelet].includes(HALF) && (vm.role === "worker" || this.servesApi(vm));
  }

  /** A kubelet that starts makes its Node if there is none. */
  startKubelet(vm: Vm) {
    if (!vm.hasJoined) return;
    vm.isAhead = false;
    if (!this.nodes.has(vm.name)) this.nodes.set(vm.name, { isCordoned: false, parts: {} });
  }

  /** The VM, or a part of Kubernetes on it, goes down. */
  takeDown(vm: Vm, kind: "restart" | "delete") {
    // Until a first master has been seen through, the cluster has no pods but its own.
    const isInUse = [...this.vms.values()].some(({ hasServed }) => hasServed);
    const takesPods = isInUse && this.isReady(vm) && this.hasApi() && !this.nodes.get(vm.name)?.isCordoned;
    if (takesPods) this.harms.push(`${vm.name} had its pods at its ${kind}`);
    this.note(vm.name, kind);
  }

  cordon(name: string, isCordoned: boolean) {
    const node = this.nodes.get(name);
    if (node) node.isCordoned = isCordoned;
    if (!isCordoned) this.avoid([name], false);
  }

  avoid(names: string[], isAvoided: boolean) {
    for (const node of names.flatMap((name) => this.nodes.get(name) ?? [])) node.isAvoided = isAvoided;
  }

  /** How many workers take pods. */
  get capacity() {
    const workers = [...this.vms.values()].filter(({ role }) => role === "worker");
    return workers.filter((vm) => this.isReady(vm) && !this.nodes.get(vm.name)?.isCordoned).length;
  }
}

function runsControlPlane(vm: Vm | undefined): vm is Vm {
  if (vm?.role !== "master" || !vm.isUp || !vm.hasJoined || vm.isExpired) return false;
  const { controlPlane, etcd, certificates } = vm.parts;
  return ![controlPlane, etcd, certificates].includes(HALF);
}
