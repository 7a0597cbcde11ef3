import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { join as shellLine } from "shlex";
import { vi } from "vitest";
import type { Project } from "../support/engine.js";

/** Starts a command in the project and leaves it running, in a process group of its own as a shell would. */
export function start(project: Project, [file = "", ...args]: string[], options = {}) {
  // execa would follow a SIGTERM with a SIGKILL, 5 s later.
  const base = { cwd: project.folder, env: project.variables, extendEnv: false, forceKillAfterDelay: false };
  return execa(file, args, { ...base, all: true, reject: false, detached: true, ...options });
}

/** Runs drover on a real pseudo-terminal, and types `answer` when `prompt` shows. */
export async function onTerminal(project: Project, args: string[], prompt: string, answer: string, env = {}) {
  const line = `stty cols 120 rows 40; ${shellLine(["drover", ...args])}`;
  const command =
    process.platform === "darwin" ? ["-q", "/dev/null", "sh", "-c", line] : ["-qec", line, "/dev/null"];
  const child = start(project, ["script", ...command], {
    env: { ...project.variables, TERM: "xterm", ...env },
  });
  let screen = "";
  child.stdout.on("data", (chunk) => {
    const asked = screen.includes(prompt);
    screen += chunk;
    if (!asked && screen.includes(prompt)) child.stdin.write(answer);
  });
  return { exitCode: (await child).exitCode, screen };
}

export function lockFolder({ folder, stack }: Project) {
  return join(folder, "state/.pulumi/locks/organization/drover", stack);
}

export function lockFiles(project: Project) {
  const folder = lockFolder(project);
  const names = existsSync(folder) ? readdirSync(folder) : [];
  return names.filter((name) => name.endsWith(".json")).map((name) => join(folder, name));
}

export function until(condition: () => boolean) {
  return vi.waitUntil(condition, { timeout: 240_000, interval: 100 });
}
