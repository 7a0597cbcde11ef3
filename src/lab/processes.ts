import { spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, openSync, readFileSync, writeFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { OperationError } from "../model/errors.js";

/** A process id and its start time, so that a later process with the same id is not mistaken for it. */
function identify(pid: number): string | undefined {
  const fields = readIfThere(`/proc/${pid}/stat`)
    ?.replace(/^.*\) /s, "")
    .split(" ");
  return fields && fields[0] !== "Z" ? `${pid} ${fields[19]}` : undefined;
}

export function readIfThere(file: string): string | undefined {
  try {
    return readFileSync(file, "utf8");
  } catch (error) {
    if (["ENOENT", "ESRCH"].includes((error as NodeJS.ErrnoException).code ?? "")) return undefined;
    throw error;
  }
}

/** The id of the process that `pidFile` records, if it still runs. */
export function livingPid(pidFile: string): number | undefined {
  const recorded = readIfThere(pidFile)?.trim();
  const pid = Number.parseInt(recorded ?? "", 10);
  return recorded && identify(pid) === recorded ? pid : undefined;
}

/** Starts a process that outlives this one. It is recorded in `<stem>.pid` and writes to `<stem>.log`. */
export async function startDaemon(stem: string, argv: string[], env: NodeJS.ProcessEnv = {}): Promise<void> {
  const [file = "", ...args] = argv;
  const log = openSync(`${stem}.log`, "a");
  const child = spawn(file, args, {
    cwd: "/",
    detached: true,
    stdio: ["ignore", log, log],
    env: { PATH: "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin", ...env },
  });
  if (child.pid) writeFileSync(`${stem}.pid`, identify(child.pid) ?? "");
  closeSync(log);
  await once(child, "spawn");
  child.unref();
}

/** Waits until a daemon logs that it is ready. If it ends first, the error carries the end of its log. */
export async function awaitLine(stem: string, line: RegExp): Promise<void> {
  const logged = (): boolean => line.test(readIfThere(`${stem}.log`) ?? "");
  await until(120, () => logged() || !livingPid(`${stem}.pid`));
  if (logged()) return;
  const tail = readIfThere(`${stem}.log`)?.trim().split("\n").slice(-15).join("\n");
  throw new OperationError(`A process of the lab did not start. ${stem}.log ends:\n${tail}`);
}

export function signal(pid: number | undefined, name: NodeJS.Signals | number): void {
  try {
    if (pid) process.kill(pid, name);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "ESRCH") throw error;
  }
}

/** Polls `condition`, and says whether it came true in time. */
export async function until(seconds: number, condition: () => boolean | Promise<boolean>): Promise<boolean> {
  const deadline = Date.now() + seconds * 1000;
  while (!(await condition())) {
    if (Date.now() > deadline) return false;
    await sleep(100);
  }
  return true;
}
