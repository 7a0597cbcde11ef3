import { readdirSync, readFileSync } from "node:fs";
import { uptime } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";

/** A variable in the environment of every engine that drover starts, and so of every process that the engine starts. */
export const STEP_VARIABLE = "DROVER_STEP";

const GRACE_MS = 3000;
const TICK_MS = 10;

export function isAlive(pid: number): boolean {
  try {
    process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "EPERM";
  }
  return statusOf(pid)?.state !== "Z";
}

/** When a process started: in clock ticks since boot, and by the clock. Only Linux tells. */
export function startOf(pid: number): { ticks: number; at: number } | undefined {
  const ticks = statusOf(pid)?.ticks;
  return ticks === undefined ? undefined : { ticks, at: Date.now() - uptime() * 1000 + ticks * TICK_MS };
}

function statusOf(pid: number): { state?: string; session: number; ticks: number } | undefined {
  try {
    const stat = readFileSync(`/proc/${pid}/stat`, "utf8");
    const fields = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
    return { state: fields[0], session: Number(fields[3]), ticks: Number(fields[19]) };
  } catch {
    return undefined;
  }
}

function orphansOf(engine: number): number[] {
  const descends = (pid: number): boolean => {
    try {
      const ours = (): boolean => readFileSync(`/proc/${pid}/environ`, "utf8").includes(`${STEP_VARIABLE}=`);
      return statusOf(pid)?.session === engine && ours();
    } catch {
      return false;
    }
  };
  return readdirSync("/proc").map(Number).filter(Number.isInteger).filter(descends);
}

/**
 * Providers, the language host and commands outlive a killed engine, and go on working on nodes. They
 * are known by its session, which only Linux shows.
 */
export async function endOrphans(engine: number): Promise<void> {
  if (process.platform !== "linux" || isAlive(engine)) return;
  for (const signal of ["SIGTERM", "SIGKILL"] as const) {
    for (const pid of orphansOf(engine)) {
      try {
        process.kill(pid, signal);
      } catch {
        // The process has already ended by itself.
      }
    }
    const deadline = Date.now() + GRACE_MS;
    while (orphansOf(engine).length > 0 && Date.now() < deadline) await sleep(50);
  }
}
