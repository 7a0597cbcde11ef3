import { spawnSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "yaml";
import { projectDirectory } from "../config/project-root.js";

function processField(pid: string, field: "ppid" | "args"): string {
  return spawnSync("ps", ["-ww", "-o", `${field}=`, "-p", pid], { encoding: "utf8" }).stdout?.trim() ?? "";
}

/**
 * Whether the engine refreshes before this run. It then drops vanished VMs from a state that it has not stored
 * yet, so the program still reads them. The engine tells a program nothing of this, hence the look at its
 * command line: it is the language host's parent. A wrong answer fails the run and changes nothing.
 */
export function isRefreshing(): boolean {
  const engine = processField(processField(String(process.ppid), "ppid"), "args");
  const flag = /\s(?:-[a-z]*r[a-z]*|--refresh)(?:=(\S+))?(?=\s|$)/.exec(engine);
  if (flag) return flag[1] !== "false";
  if (process.env.PULUMI_OPTION_REFRESH) return !/^(false|0)$/i.test(process.env.PULUMI_OPTION_REFRESH);
  const project = join(projectDirectory(), "Pulumi.yaml");
  return existsSync(project) && parse(readFileSync(project, "utf8"))?.options?.refresh === "always";
}
