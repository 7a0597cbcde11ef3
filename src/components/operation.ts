/** What the engine is doing. It tells a program only whether that is a preview, hence the look at its command line. */
import { spawnSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import * as pulumi from "@pulumi/pulumi";
import { parse } from "yaml";
import { projectDirectory } from "../config/project-root.js";

function processField(pid: string, field: "ppid" | "args"): string {
  return spawnSync("ps", ["-ww", "-o", `${field}=`, "-p", pid], { encoding: "utf8" }).stdout?.trim() ?? "";
}

let commandLine: string | undefined;

/** The engine is the language host's parent. */
function engineCommand(): string {
  commandLine ??= processField(processField(String(process.ppid), "ppid"), "args");
  return commandLine;
}

export function isReplayCommand(command: string): boolean {
  const [program = "", ...rest] = command.split(/\s+/);
  // The verb comes first, unless flags do.
  const words = rest[0]?.startsWith("-") ? rest : rest.slice(0, 1);
  const has = (...verbs: string[]): boolean => words.some((word) => verbs.includes(word));
  // A stack or a folder may have a verb's name, and an `up` must never be taken for one of these.
  return (
    basename(program) === "pulumi" &&
    has("refresh", "destroy", "down", "dn") &&
    !has("up", "update", "preview", "pre", "watch")
  );
}

/** Whether this is a `refresh` or a `destroy` with `--run-program`. The engine then makes and updates nothing. */
export function isReplay(): boolean {
  return isReplayCommand(engineCommand());
}

/** Whether no step will be carried out, so that the program must neither wait for one nor act itself. */
export function appliesNothing(): boolean {
  return pulumi.runtime.isDryRun() || isReplay();
}

/**
 * Whether the engine refreshes before this run. It then drops vanished VMs from a state that it has not stored
 * yet, so the program still reads them. A wrong answer fails the run and changes nothing.
 */
export function isRefreshing(): boolean {
  const flag = /\s(?:-[a-z]*r[a-z]*|--refresh)(?:=(\S+))?(?=\s|$)/.exec(engineCommand());
  if (flag) return flag[1] !== "false";
  if (process.env.PULUMI_OPTION_REFRESH) return !/^(false|0)$/i.test(process.env.PULUMI_OPTION_REFRESH);
  const project = join(projectDirectory(), "Pulumi.yaml");
  return existsSync(project) && parse(readFileSync(project, "utf8"))?.options?.refresh === "always";
}
