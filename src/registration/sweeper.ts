import { spawn } from "node:child_process";
import type { Socket } from "node:net";
import { fileURLToPath } from "node:url";

/** Something in TMPDIR that holds a secret, and is of no use once the program has ended. */
export type Leftover =
  | { kind: "briefing"; run: string; pid: number }
  /** The Kubernetes provider's copies of a kubeconfig. `marks` are its server and its CA. */
  | { kind: "kubeconfig"; marks: string[] };

let sweeper: Socket | undefined;

/**
 * After a failure the engine kills the program with its process group, so no exit handler runs. The sweeper is
 * a process outside that group, which acts when its stdin closes. It shares the program's stderr, which the
 * engine reads to the end, so `pulumi` returns only when the sweep is done.
 */
function startSweeper(): Socket {
  const main = fileURLToPath(new URL("./sweeper-main.js", import.meta.url));
  const child = spawn(process.execPath, [main], { detached: true, stdio: ["pipe", "ignore", "inherit"] });
  child.unref();
  return (child.stdin as Socket).unref();
}

/** Has it removed when this process ends, however that comes about. */
export function sweepAfterExit(leftover: Leftover): void {
  sweeper ??= startSweeper();
  sweeper.write(`${JSON.stringify(leftover)}\n`);
}
