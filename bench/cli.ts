import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { execa } from "execa";
import { CHECKOUT } from "../src/lab/shell.js";
import { CLUSTER, ENVIRONMENT } from "../test/support/engine.js";
import type { Results } from "./results.js";

/** Settings with room for 5,000 nodes. Nothing dials their addresses. */
export function sized(nodes: number): Record<"env" | "cluster", Record<string, unknown>> {
  return {
    env: { ...ENVIRONMENT, network: { ...ENVIRONMENT.network, subnet: "10.20.0.0/19" } },
    cluster: { ...CLUSTER, masters: 3, nodes, podSubnet: "10.128.0.0/11" },
  };
}

export async function measureCli(results: Results, rounds: number): Promise<void> {
  const node = (...args: string[]): Promise<unknown> => execa(process.execPath, args, { stdout: "ignore" });
  const drover = join(CHECKOUT, "dist/cli/main.js");
  const folder = mkdtempSync(join(tmpdir(), "drover-bench-"));
  const stackFile = (nodes: number): string => {
    const { env, cluster } = sized(nodes);
    const file = join(folder, `Pulumi.n${nodes}.yaml`);
    const config = {
      "drover:env": { ...env, vaultAddress: "https://127.0.0.1:1" },
      "drover:cluster": cluster,
    };
    writeFileSync(file, JSON.stringify({ config }));
    return file;
  };
  try {
    const [small, large] = [stackFile(500), stackFile(5000)];
    // These are so short that one round says little.
    for (let round = 0; round < 3 * rounds; round++) {
      await results.time("--help", "other", () => node("-e", "0"));
      await results.time("--help", "drover", () => node(drover, "--help"));
      await results.time("plan, 5000 nodes", "other", () => node(drover, "plan", "-f", small));
      await results.time("plan, 5000 nodes", "drover", () => node(drover, "plan", "-f", large));
    }
  } finally {
    rmSync(folder, { recursive: true });
  }
}
