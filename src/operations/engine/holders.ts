import { mkdirSync, readFileSync, readlinkSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir, userInfo } from "node:os";
import { join } from "node:path";
import type { Lock } from "../../model/lock.js";
import { isAlive, startOf } from "./orphans.js";

/**
 * A record that drover started an engine here. A lock's host and pid can't prove that, as containers and clones share
 * them.
 */
interface Note {
  place: string;
  at: number;
  ticks?: number;
}

/** An engine takes its lock soon after it starts. */
const LOCKS_WITHIN_MS = 10 * 60_000;

function folder(): string {
  return join(tmpdir(), `drover-engines-${userInfo().uid}`);
}

/** Where this process's pids mean something: one boot, and one pid namespace. */
function place(): string {
  if (process.platform !== "linux") return process.platform;
  return `${readFileSync("/proc/sys/kernel/random/boot_id", "utf8").trim()} ${readlinkSync("/proc/self/ns/pid")}`;
}

/**
 * Notes that drover started this engine. Returns a function that deletes the note, to call when the engine ends
 * cleanly.
 */
export function noteEngine(pid: number): () => void {
  const file = join(folder(), String(pid));
  try {
    mkdirSync(folder(), { recursive: true, mode: 0o700 });
    writeFileSync(
      file,
      JSON.stringify({ place: place(), at: Date.now(), ticks: startOf(pid)?.ticks } satisfies Note),
    );
  } catch {
    // The run goes on without a note. If the engine then dies, its lock must be cleared with `drover unlock`.
    return () => {};
  }
  return () => rmSync(file, { force: true });
}

export function isOursAndDead({ pid, since }: Pick<Lock, "pid" | "since">): boolean {
  try {
    const note: Note = JSON.parse(readFileSync(join(folder(), String(pid)), "utf8"));
    const delay = since.getTime() - note.at;
    if (note.place !== place() || delay < -1000 || delay > LOCKS_WITHIN_MS) return false;
    return !isAlive(pid) || startOf(pid)?.ticks !== note.ticks;
  } catch {
    return false;
  }
}

/**
 * Whether the lock's process may still run. A process that started after the lock was taken has only inherited the
 * pid.
 */
export function mayHold({ pid, since }: Pick<Lock, "pid" | "since">): boolean {
  return isAlive(pid) && (startOf(pid)?.at ?? 0) <= since.getTime() + 5000;
}
