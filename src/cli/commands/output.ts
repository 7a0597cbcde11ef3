import type { Command } from "commander";
import { InputError } from "../../model/errors.js";
import { stackCommand, type TargetFlags, targetOf } from "../options.js";

type Flags = TargetFlags & { json?: boolean; showSecrets?: boolean };

async function print(value: unknown, { json }: Flags): Promise<void> {
  const { stringify } = await import("yaml");
  if (json) console.log(JSON.stringify(value, null, 2));
  else
    console.log(
      (typeof value === "string" ? value : stringify(value, { aliasDuplicateObjects: false })).trimEnd(),
    );
}

async function runOutput(name: string | undefined, flags: Flags): Promise<void> {
  const { outputs } = await import("../../operations/index.js");
  const { values, secrets } = await outputs(targetOf(flags));
  const shown = new Map(
    Object.entries(values).map(([key, value]) => [
      key,
      secrets.includes(key) && !flags.showSecrets ? "[secret]" : value,
    ]),
  );
  if (name === undefined) return print(Object.fromEntries(shown), flags);
  if (shown.has(name)) return print(shown.get(name), flags);
  throw new InputError([
    { message: `the stack has no output ${name}`, remedy: `Name one of ${[...shown.keys()].join(", ")}.` },
  ]);
}

async function runConfigShow(flags: Flags): Promise<void> {
  const { appliedConfig } = await import("../../operations/index.js");
  await print(await appliedConfig(targetOf(flags), flags), flags);
}

export function register(program: Command): void {
  const config = program.command("config").description("read the config that is kept with a stack");
  const verbs = [
    stackCommand(
      program,
      "output [name]",
      "print the stack's outputs, or one of them",
      "output inventory > hosts.ini",
      "output roster --json",
    ).action(runOutput),
    stackCommand(
      config,
      "show",
      "print the config of the last run, with all defaults; needs no checkout",
      "config show -s prod --project clusters",
    ).action(runConfigShow),
  ];
  for (const verb of verbs)
    verb.option("--json", "print JSON").option("--show-secrets", "print secrets in the clear");
}
