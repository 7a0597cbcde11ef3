import { groupBy } from "../model/lookup.js";
import type { NodeRecord, Roster } from "../model/roster.js";

/** One pool or zone: what it holds, and what is left if it fails. */
export interface FailureDomain {
  name: string;
  masters: number;
  workers: number;
  /** Of the nodes that take workloads: the workers, or the masters where there are none. */
  cpus: number;
  memoryMiB: number;
  ifLost: {
    mastersLeft: number;
    keepsQuorum: boolean;
    /** Shares of the cluster's workload capacity, from 0 to 1. */
    cpuLeft: number;
    memoryLeft: number;
  };
}

export interface Spread {
  masters: number;
  quorum: number;
  pools: FailureDomain[];
  /** Empty where no pool has a zone. */
  zones: FailureDomain[];
}

export function quorumOf(members: number): number {
  return Math.floor(members / 2) + 1;
}

export function spreadOf({ nodes }: Pick<Roster, "nodes">): Spread {
  const carrier = nodes.some(({ role }) => role === "worker") ? "worker" : "master";
  const measure = (members: NodeRecord[]): Omit<FailureDomain, "name" | "ifLost"> => {
    const carriers = members.filter(({ role }) => role === carrier);
    const masters = members.filter(({ role }) => role === "master").length;
    return {
      masters,
      workers: members.length - masters,
      cpus: carriers.reduce((sum, node) => sum + node.cpus, 0),
      memoryMiB: carriers.reduce((sum, node) => sum + node.memoryMiB, 0),
    };
  };
  const whole = measure(nodes);
  const quorum = quorumOf(whole.masters);
  const domainsBy = (field: "pool" | "zone"): FailureDomain[] =>
    [...groupBy(nodes, (node) => node[field] ?? "")]
      .filter(([name]) => name !== "")
      .map(([name, members]) => {
        const part = measure(members);
        const mastersLeft = whole.masters - part.masters;
        const cpuLeft = (whole.cpus - part.cpus) / whole.cpus;
        const memoryLeft = (whole.memoryMiB - part.memoryMiB) / whole.memoryMiB;
        return {
          name,
          ...part,
          ifLost: { mastersLeft, keepsQuorum: mastersLeft >= quorum, cpuLeft, memoryLeft },
        };
      });
  return { masters: whole.masters, quorum, pools: domainsBy("pool"), zones: domainsBy("zone") };
}
