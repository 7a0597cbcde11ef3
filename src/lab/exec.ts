import { spawn } from "node:child_process";
import { once } from "node:events";
import { constants } from "node:os";
import { labEnvironment } from "./environment.js";
import type { LabFolder } from "./folder.js";

/** Runs a command on this process's terminal, and returns its exit code as a shell would. */
export async function runAttached(argv: string[], env: NodeJS.ProcessEnv, cwd?: string): Promise<number> {
  const [file = "", ...args] = argv;
  const child = spawn(file, args, { env, cwd, stdio: "inherit" });
  // The terminal sends Ctrl-C to the command itself, and Pulumi takes a second one as "stop at once".
  const ignore = (): void => {};
  const forward = (): boolean => child.kill("SIGTERM");
  process.on("SIGINT", ignore).on("SIGTERM", forward);
  try {
    const [code, signal] = await once(child, "exit");
    return code ?? 128 + constants.signals[signal as NodeJS.Signals];
  } finally {
    process.off("SIGINT", ignore).off("SIGTERM", forward);
  }
}

export async function labExec(lab: LabFolder, argv: string[], cwd?: string): Promise<number> {
  return runAttached(lab.inside(argv), await labEnvironment(lab), cwd);
}
