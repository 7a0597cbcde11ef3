// Runs the commands of docs/troubleshooting.md as they stand there, with the lab's names and addresses.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { CHECKOUT } from "../../src/lab/shell.js";
import type { InsideOptions, LabProject, TestLab } from "../support/lab.js";

/** The commands under each heading that has any. */
export const REMEDIES = new Map(
  readFileSync(join(CHECKOUT, "docs/troubleshooting.md"), "utf8")
    .split("\n### ")
    .flatMap((section) => {
      const [, heading = "", commands] = /^(.*)\n[\s\S]*?```sh\n([\s\S]*?)```/.exec(section) ?? [];
      return commands ? [[heading, commands] as const] : [];
    }),
);

export async function runRemedy(
  lab: TestLab,
  project: LabProject,
  heading: string,
  options: InsideOptions = {},
) {
  const commands = REMEDIES.get(heading)?.replaceAll("prod-", "dev-").replaceAll("10.20.0.", "10.77.0.");
  expect(commands, `the manual has no commands under "${heading}"`).toBeDefined();
  const env = { KUBECONFIG: join(project.folder, "kubeconfig"), ...options.env };
  const { exitCode, output } = await lab.attempt(["bash", "-ec", `${commands}`], {
    cwd: project.folder,
    ...options,
    env,
  });
  expect(exitCode, output).toBe(0);
  return output;
}
