import { spawn } from "node:child_process";
import { once } from "node:events";
import { expect, onTestFinished, test } from "vitest";
import { isOursAndDead, mayHold, noteEngine } from "../../src/operations/engine/holders.js";

function sleeper() {
  const child = spawn("sleep", ["600"]);
  onTestFinished(() => void child.kill());
  return { child, lock: { pid: Number(child.pid), since: new Date() } };
}

test("a lock is stale only if its holder was noted here, at that time, and has ended", async () => {
  const { child, lock } = sleeper();
  const forget = noteEngine(lock.pid);
  expect(isOursAndDead(lock)).toBe(false);
  child.kill();
  await once(child, "exit");
  expect(isOursAndDead(lock)).toBe(true);
  expect(isOursAndDead({ ...lock, since: new Date(Date.now() + 3_600_000) })).toBe(false);
  forget();
  expect(isOursAndDead(lock)).toBe(false);
});

test("a process that is younger than a lock does not hold it, where the system tells its age", () => {
  const { lock } = sleeper();
  expect(mayHold(lock)).toBe(true);
  expect(mayHold({ ...lock, since: new Date(Date.now() - 3_600_000) })).toBe(process.platform !== "linux");
});
