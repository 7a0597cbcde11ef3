import type { Command } from "commander";
import type { LabFolder } from "../../lab/folder.js";

const EXAMPLES = `
Examples:
  drover lab up
  drover lab exec -- pulumi up
  drover lab exec -- kubectl get nodes
  drover lab down`;

const NEXT_STEPS = `
Use it:
  npx drover lab exec -- kubectl get pods --all-namespaces
  npx drover lab exec -- drover scale worker 4
Remove it:
  npx drover lab exec -- pulumi destroy
  npx drover lab down`;

export function register(program: Command): void {
  const lab = program
    .command("lab")
    .description("run clusters on this machine, with a stand-in for vSphere")
    .addHelpText("after", EXAMPLES);
  lab
    .command("up")
    .description("build what is missing, then start the lab's network, Vault and mirror")
    .action(async () => printStandIns(await up(await folder())));
  lab.command("down").description("end and delete the lab's guests, services and state").action(down);
  lab
    .command("exec")
    .description("run a command with the lab's network, programs, credentials and state backend")
    .argument("<command...>")
    .passThroughOptions()
    .action(async (argv: string[]) => {
      const { labExec } = await import("../../lab/exec.js");
      process.exitCode = await labExec(await folder(), argv);
    });
  lab.command("demo").description("start the lab and run `pulumi up` on the stack dev").action(demo);
}

async function folder(): Promise<LabFolder> {
  const { LabFolder } = await import("../../lab/folder.js");
  return new LabFolder();
}

async function up(lab: LabFolder): Promise<string[]> {
  const { labUp } = await import("../../lab/lifecycle.js");
  const { hasDevStack, selectDevStack } = await import("../../lab/demo.js");
  const standIns = await labUp(lab);
  if (hasDevStack()) await selectDevStack(lab);
  console.log(`The lab is up in ${lab.root}.`);
  return standIns;
}

async function down(): Promise<void> {
  const { labDown } = await import("../../lab/lifecycle.js");
  console.log((await labDown(await folder())) ? "The lab is down." : "No lab was up.");
}

async function demo(): Promise<void> {
  const { whyNoGuests } = await import("../../lab/host.js");
  const { deployDev, requireDevStack } = await import("../../lab/demo.js");
  requireDevStack();
  const obstacle = await whyNoGuests();
  if (obstacle) {
    const { previewDev } = await import("../../lab/preview.js");
    console.log(`${obstacle}\nSo the demo boots none. It shows the plan and a real preview.\n`);
    printStandIns(await previewDev());
    console.log(`\nNo cluster was made. ${obstacle}`);
    return;
  }
  const lab = await folder();
  const standIns = await up(lab);
  const { nodes, masters, workers } = await deployDev(lab);
  console.log(`\n${nodes}\n\nMasters: ${masters.join(" ")}\nWorkers: ${workers.join(" ")}`);
  printStandIns(standIns);
  console.log(NEXT_STEPS);
}

function printStandIns(standIns: string[]): void {
  console.log(["\nStand-ins:", ...standIns].join("\n  "));
}
