// The real engine at 50 and 500 nodes. vSphere, Kubernetes and the steps on nodes are stand-ins.
import { readdirSync } from "node:fs";
import { execa } from "execa";
import { readIfThere } from "../src/lab/processes.js";
import { Project } from "../test/support/engine.js";
import { sized } from "./cli.js";
import { type Results, turnsOf } from "./results.js";

const LIMIT_GB = 1.5;

/** The resident bytes of a process and all below it. */
function residentIn(pid: string): number {
  try {
    const own = Number(/^VmRSS:\s+(\d+)/m.exec(readIfThere(`/proc/${pid}/status`) ?? "")?.[1] ?? 0) * 1024;
    return readdirSync(`/proc/${pid}/task`)
      .flatMap((task) => readIfThere(`/proc/${pid}/task/${task}/children`)?.match(/\d+/g) ?? [])
      .reduce((sum, child) => sum + residentIn(child), own);
  } catch {
    return 0; // it has just ended
  }
}

/** Returns the run's peak memory in GB. */
async function pulumi({ folder, variables }: Project, args: string[]): Promise<number> {
  const run = execa("pulumi", args, {
    cwd: folder,
    env: variables,
    extendEnv: false,
    stdin: "ignore",
  });
  let peak = 0;
  const timer = setInterval(() => {
    peak = Math.max(peak, residentIn(String(run.pid)));
  }, 200);
  await run.finally(() => clearInterval(timer));
  if (peak === 0) throw new Error("This kernel does not show the memory of processes.");
  return peak / 1e9;
}

export async function measureScale(results: Results, rounds: number): Promise<void> {
  const up = ["up", "--yes", "--skip-preview"];
  for (let round = 0; round < rounds; round++) {
    for (const side of turnsOf(round)) {
      const project = await Project.create(sized(side === "drover" ? 500 : 50));
      const run =
        (...args: string[]) =>
        () =>
          pulumi(project, args);
      try {
        const peaks = [
          await results.time("first up, 500 nodes", side, run(...up)),
          await results.time("preview, 500 nodes", side, run("preview", "--expect-no-changes")),
          await results.time("no-op up, 500 nodes", side, run(...up, "--expect-no-changes")),
        ];
        results.add("memory, 500 nodes", side, side === "drover" ? Math.max(...peaks) : LIMIT_GB);
      } finally {
        project.dispose();
      }
    }
  }
}
