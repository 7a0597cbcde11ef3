import type { Command } from "commander";
import { describeProblem } from "../../model/errors.js";
import type { InitOptions } from "../../operations/init.js";
import { stackCommand, type TargetFlags, targetOf, withExamples } from "../options.js";

async function runInit(folder: string, flags: InitOptions): Promise<void> {
  const { init } = await import("../../operations/init.js");
  console.log(init(folder, flags).join("\n"));
  const steps = [
    "npm install",
    "edit environments/main.yaml and the stack file",
    "pulumi login",
    "npx drover doctor",
    "npx drover up",
  ];
  console.error(`\nNext, in ${folder}:\n${steps.map((step) => `  ${step}`).join("\n")}`);
}

async function runDoctor(flags: TargetFlags & { json?: boolean; template?: string | true }): Promise<void> {
  const { attended } = await import("../run.js");
  const { paint, printJson } = await import("../print/style.js");
  const { doctor } = await import("../../operations/index.js");
  const checks = await attended((run) => doctor(targetOf(flags), { ...run, template: flags.template }));
  if (checks.some(({ status }) => status === "failed")) process.exitCode = 1;
  if (flags.json) return printJson(checks);
  const colours = { ok: "green", warning: "yellow", failed: "red" } as const;
  for (const { name, status, problems } of checks) {
    console.log(`${paint(colours[status], status.padEnd(7), process.stdout)} ${name}`);
    for (const problem of problems)
      console.log(describeProblem(problem).trimEnd().replace(/^/gm, "        "));
  }
}

async function runUnlock(flags: TargetFlags & { yes?: boolean }): Promise<void> {
  const { ask } = await import("../confirm.js");
  const { describeLocks } = await import("../../operations/errors.js");
  const { unlock } = await import("../../operations/index.js");
  const { cleared, locks } = await unlock(targetOf(flags), {
    confirm: (held) => {
      console.error(
        `The stack is locked by ${describeLocks(held)}. Clearing the lock does not stop that run.`,
      );
      return flags.yes || ask("Is that run dead?");
    },
  });
  console.log(cleared ? `Cleared the lock of ${describeLocks(locks)}.` : "The stack is not locked.");
}

export function register(program: Command): void {
  withExamples(
    program.command("init").description("write a new project"),
    "init clusters -s prod --typescript",
  )
    .argument("[folder]", "where to write it", ".")
    .option("-s, --stack <name>", "the first stack and its cluster (default: dev)")
    .option("--name <name>", "the Pulumi project's name (default: the folder's)")
    .option("--typescript", "write a TypeScript program, to which you can add your own resources")
    .option("--dependency <spec>", "where npm gets drover (default: where this one came from)")
    .action(runInit);

  stackCommand(
    program,
    "doctor",
    "check tools, config, state, Vault, vSphere, addresses and failure domains",
    "doctor -s prod",
    "doctor --template ubuntu-2404",
  )
    .option("--template [name]", "also boot a throwaway VM from a template, check it, and delete it")
    .option("--json", "print JSON")
    .action(runDoctor);

  stackCommand(program, "unlock", "clear the lock that a dead run left on the stack", "unlock -s prod")
    .option("-y, --yes", "clear it without asking")
    .action(runUnlock);
}
