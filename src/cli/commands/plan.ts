import type { Command } from "commander";

interface Options {
  file: string;
  roster?: string;
  json?: boolean;
}

const EXAMPLES = `
Examples:
  drover plan -f Pulumi.prod.yaml
  pulumi stack output roster --json -s prod > roster.json
  drover plan -f Pulumi.prod.yaml --roster roster.json`;

export function register(program: Command): void {
  program
    .command("plan")
    .description("show the nodes and changes that a stack file gives, without Pulumi, credentials or network")
    .requiredOption("-f, --file <stackfile>", "the stack file, such as Pulumi.prod.yaml")
    .option("--roster <file>", "the cluster as it is: its roster output, or an earlier --json")
    .option("--json", "print the plan as JSON")
    .addHelpText("after", EXAMPLES)
    .action(async (options: Options) => {
      const { loadRoster, loadStackFile, located } = await import("../../config/index.js");
      const { planCluster } = await import("../../plan/index.js");
      const { formatPlan, planJson } = await import("../print-plan.js");
      const spec = loadStackFile(options.file);
      const previous = options.roster === undefined ? undefined : loadRoster(options.roster);
      const plan = located(spec, () => planCluster(spec, previous));
      console.log(options.json ? JSON.stringify(planJson(plan), null, 2) : formatPlan(plan));
      for (const warning of plan.warnings) console.error(`warning: ${warning}`);
    });
}
