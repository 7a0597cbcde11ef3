import { existsSync } from "node:fs";
import { join } from "node:path";
import { InputError, OperationError } from "../model/errors.js";
import { labEnvironment } from "./environment.js";
import { labExec } from "./exec.js";
import type { LabFolder } from "./folder.js";
import { CHECKOUT, run } from "./shell.js";

export const STACK_FILE = "Pulumi.dev.yaml";
export const SELECT_DEV = ["pulumi", "stack", "select", "--create", "--non-interactive", "dev"];

/** A checkout has the stack `dev`. An installed package does not. */
export function hasDevStack(): boolean {
  return existsSync(join(CHECKOUT, STACK_FILE));
}

export function requireDevStack(): void {
  if (hasDevStack()) return;
  const message = `The demo needs ${STACK_FILE}, which only a checkout of drover has.`;
  throw new InputError([{ message, remedy: "Clone drover, and run `npm run demo` there." }]);
}

export async function selectDevStack(lab: LabFolder): Promise<void> {
  await run(lab.inside(SELECT_DEV), { cwd: CHECKOUT, env: await labEnvironment(lab), extendEnv: false });
}

/** Runs `pulumi up` on `dev`, and returns the table of its nodes and their FQDNs. */
export async function deployDev(
  lab: LabFolder,
): Promise<{ nodes: string; masters: string[]; workers: string[] }> {
  if ((await labExec(lab, ["pulumi", "up", "--yes", "--skip-preview", "--stack=dev"], CHECKOUT)) !== 0) {
    throw new OperationError(
      "`pulumi up` failed. Run the demo again to go on, or `drover lab down` to give up.",
    );
  }
  const options = { cwd: CHECKOUT, env: await labEnvironment(lab), extendEnv: false };
  const outputs = await run(lab.inside(["pulumi", "stack", "output", "--json", "--stack=dev"]), options);
  const { masters, workers } = JSON.parse(outputs);
  return { nodes: await run(lab.inside(["kubectl", "get", "nodes"]), options), masters, workers };
}
