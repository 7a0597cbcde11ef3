// A cluster in memory: the real planner and decisions, and a stand-in for the scheduler that places pods by chance.
import { decide, watchRequestOf } from "../../../src/operations/watch/decide.js";
import type { Answers, Decision, Memory, WatchSituation } from "../../../src/operations/watch/situation.js";
import type { Pod, SchedulerHost } from "../../../src/operations/watch/snapshot.js";
import { planCluster } from "../../../src/plan/index.js";
import type { Volume } from "../../../src/plan/local-volumes.js";
import { specWith } from "../../support/specs.js";

export function pod(name: string, cpu: number, more: Partial<Pod> = {}): Pod {
  const plain = {
    namespace: "default",
    labels: {},
    nodeSelector: {},
    tolerations: [],
    hostPorts: [],
    shuns: [],
    claims: [],
  };
  return { name, ...plain, requests: { cpu, pods: 1000 }, daemon: false, pinned: false, ...more };
}

export const RULE = { prometheus: "http://prometheus.invalid", rules: [{ count: "load" }] };

export class World {
  readonly spec;
  roster;
  now = 1_800_000_000;
  pods: Pod[] = [];
  /** Node by pod name. */
  readonly seats = new Map<string, string>();
  readonly down = new Set<string>();
  /** What people have done to Nodes, by name. `null` has deleted one. */
  edits: Record<string, Partial<SchedulerHost> | null> = {};
  volumes: Volume[] = [];
  answers: Record<string, Answers> = {};
  expiry: WatchSituation["expiry"];
  blind = false;
  notes: string[] = [];
  private memory: Memory = new Map();
  private unfinished = false;

  constructor(
    groups: object,
    private readonly chance: () => number = () => 0,
    cluster = {},
  ) {
    this.spec = specWith({ groups, ...cluster });
    this.roster = planCluster(this.spec, undefined).roster;
  }

  size(group = "worker") {
    return this.roster.nodes.filter((node) => node.group === group).length;
  }

  /** Half a minute. A run that fails "early" leaves no trace; one that fails "late" is recorded but not carried out. */
  round(failure?: "early" | "late"): Decision[] {
    this.now += 30;
    const { now, spec, roster, answers, expiry } = this;
    const snapshot = this.blind ? undefined : this.schedule();
    const { decisions, memory, notes } = decide(
      { now, spec, roster, answers, expiry, snapshot, underway: [] },
      this.memory,
      this.unfinished,
    );
    Object.assign(this, { memory, notes });
    if (decisions.length === 0 || failure === "early") return decisions;
    const plan = planCluster(spec, roster, { watchRequest: watchRequestOf(decisions, now, 0) });
    this.unfinished = failure === "late";
    this.roster = this.unfinished ? { ...plan.roster, nodes: roster.nodes } : plan.roster;
    if (!this.unfinished)
      for (const { node, action } of plan.changes) if (action === "replace") this.down.delete(node);
    return decisions;
  }

  minutes(count: number): Decision[] {
    return Array.from({ length: count * 2 }, () => this.round()).flat();
  }

  schedule() {
    const hosts = this.roster.nodes.map(({ name, labels, taints, cpus, memoryMiB }): SchedulerHost => {
      const allocatable = { cpu: cpus * 1000, memory: memoryMiB * 2 ** 20 * 1000, pods: 110_000 };
      const pods = this.pods.filter((each) => this.seats.get(each.name) === name);
      return {
        name,
        labels,
        taints,
        allocatable,
        pods,
        ready: !this.down.has(name),
        cordoned: false,
        ...this.edits[name],
      };
    });
    const pending = this.pods.filter((each) => {
      if (hosts.some(({ pods }) => pods.includes(each))) return false;
      const open = hosts.filter(
        ({ ready, labels, taints, allocatable, pods }) =>
          ready &&
          Object.entries(each.nodeSelector).every(([key, value]) => labels[key] === value) &&
          taints.every(({ key }) => each.tolerations.some((toleration) => toleration.key === key)) &&
          !pods.some(({ hostPorts }) => hostPorts.some((port) => each.hostPorts.includes(port))) &&
          Object.entries(each.requests).every(
            ([kind, amount]) =>
              pods.reduce((sum, { requests }) => sum + (requests[kind] ?? 0), amount) <= allocatable[kind],
          ),
      );
      const host = open[this.chance() % open.length];
      this.seats.set(each.name, host?.name ?? "");
      return !host?.pods.push(each);
    });
    return { hosts: hosts.filter(({ name }) => this.edits[name] !== null), pending, volumes: this.volumes };
  }
}
