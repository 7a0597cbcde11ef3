// The end condition that all sides share: each node runs a new pod on the pod network.
import { setTimeout as sleep } from "node:timers/promises";
import type { TestLab } from "../test/support/lab.js";

const PATIENCE_MS = 10 * 60_000;

interface Named {
  metadata: { name: string };
  status: { phase?: string };
}

function podOn(nodeName: string): object {
  const container = { name: "idle", image: "lab.invalid/busybox:1", command: ["sleep", "9999"] };
  return {
    apiVersion: "v1",
    kind: "Pod",
    metadata: { name: nodeName },
    spec: { nodeName, terminationGracePeriodSeconds: 0, containers: [container] },
  };
}

export class Probe {
  private readonly seen = new Set<string>();

  constructor(
    private readonly lab: TestLab,
    private readonly kubeconfig: () => Promise<string>,
  ) {}

  /** Returns once a pod runs on each node that has not had one yet. The cluster must have `count` nodes. */
  async runOnNewNodes(count: number): Promise<void> {
    const nodes = (await this.list("nodes")).map(({ metadata }) => metadata.name);
    if (nodes.length !== count) throw new Error(`The cluster has ${nodes.length} of ${count} nodes.`);
    const items = nodes.filter((name) => !this.seen.has(name)).map(podOn);
    for (const name of nodes) this.seen.add(name);
    const pods = JSON.stringify({ apiVersion: "v1", kind: "List", items });
    await this.kubectl(["create", "--validate=false", "--filename=-"], pods);
    const deadline = Date.now() + PATIENCE_MS;
    while ((await this.list("pods")).some(({ status }) => status.phase !== "Running")) {
      if (Date.now() > deadline) throw new Error(`Not all pods run:\n${await this.kubectl(["get", "pods"])}`);
      await sleep(300);
    }
  }

  /** A pod that nothing would make again would hold up a drain. */
  async clear(): Promise<void> {
    await this.kubectl(["delete", "pods", "--all"]);
  }

  private async list(kind: string): Promise<Named[]> {
    return JSON.parse(await this.kubectl(["get", kind, "--output=json"])).items;
  }

  private async kubectl(args: string[], input?: string): Promise<string> {
    return this.lab.run(["kubectl", `--kubeconfig=${await this.kubeconfig()}`, ...args], { input });
  }
}
