import { existsSync, statSync } from "node:fs";
import { type Command, Option } from "commander";
import type { Environment } from "../../model/environment.js";
import { InputError } from "../../model/errors.js";

interface Options {
  env?: string;
  file?: string;
  stack?: string;
  print?: boolean;
}

const EXAMPLES = `
Examples:
  drover vault setup -e main
  drover vault setup -s prod --print > vault-setup.sh`;

export function register(program: Command): void {
  program
    .command("vault")
    .description("prepare Vault for drover")
    .command("setup")
    .description("make the SSH mounts, roles and policies that an environment needs, with an admin's login")
    .addOption(
      new Option("-e, --env <file|name>", "an environment's file, or its name").conflicts(["file", "stack"]),
    )
    .addOption(new Option("-f, --file <stackfile>", "the environment of this stack file").conflicts("stack"))
    .option("-s, --stack <name>", "the environment of this stack")
    .option("--print", "print a script for a Vault admin to run, and contact nothing")
    .addHelpText("after", EXAMPLES)
    .action(async (options: Options) => {
      const { vault, domain, ssh } = await chosenEnvironment(options);
      const { renderSetupScript, setupVault } = await import("../../clients/vault/index.js");
      if (options.print) {
        process.stdout.write(renderSetupScript(vault, domain, process.env, ssh.keyType));
        return;
      }
      for (const { path, result, warning } of await setupVault(vault, domain, { keyType: ssh.keyType })) {
        console.log(`${result.padEnd(9)}  ${path}`);
        if (warning) console.error(`warning: ${warning}`);
      }
      console.error(`Give the policy ${vault.operatorPolicy} to those who run drover.`);
    });
}

async function chosenEnvironment({ env, file, stack }: Options): Promise<Environment> {
  const { loadEnvironment, loadStackFile } = await import("../../config/index.js");
  const spellings = (stem: string) => ["yaml", "yml", "json"].map((extension) => `${stem}.${extension}`);
  if (env) return loadEnvironment(firstFile([env, ...spellings(`environments/${env}`)]));
  if (file) return loadStackFile(file).environment;
  if (stack) return loadStackFile(firstFile(spellings(`Pulumi.${stack.split("/").at(-1)}`))).environment;
  throw new InputError([
    { message: "No environment is named.", remedy: "Give -e FILE|NAME, -f STACKFILE or -s STACK." },
  ]);
}

function firstFile(candidates: string[]): string {
  const found = candidates.find((file) => existsSync(file) && statSync(file).isFile());
  if (found) return found;
  const remedy = "Check the name, and run this in the project's folder.";
  throw new InputError([{ message: `None of these files exists: ${candidates.join(", ")}.`, remedy }]);
}
