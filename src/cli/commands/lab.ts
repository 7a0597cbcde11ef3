import { Argument, type Command } from "commander";
import type { LabFolder } from "../../lab/folder.js";
import type { Purpose } from "../../lab/packages.js";
import type { Extras } from "../../lab/templates/build.js";
import { repeated } from "../options.js";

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
    .option("--kubernetes <version>", "also have this version on the mirror; may be repeated", repeated)
    .option("--services", "also have the images of MetalLB and metrics-server on the mirror")
    .option("--machines", "also have the templates vm-cloud and vm-installer, which are QEMU machines")
    .action(async (extras: Extras) => {
      await offerPackages(extras.machines ? "machines" : "lab");
      printStandIns(await up(await folder(), extras));
    });
  lab
    .command("packages")
    .description("name the system packages that are missing, and offer to install them")
    .addArgument(new Argument("[purpose]").choices(["lab", "test", "machines", "ci"]).default("lab"))
    .option("-y, --yes", "install them without asking")
    .action((purpose: Purpose, { yes }: { yes?: boolean }) => offerPackages(purpose, yes));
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

/** What needs a package that is declined says so itself, later. */
async function offerPackages(purpose: Purpose, yes = false): Promise<void> {
  const { installCommand, installPackages, missingPackages } = await import("../../lab/packages.js");
  const missing = await missingPackages(purpose);
  if (missing.length === 0) return;
  console.error(`These packages are missing:\n  ${installCommand(missing).join(" ")}`);
  const { ask } = await import("../confirm.js");
  if (yes || (process.stdin.isTTY && process.stderr.isTTY && (await ask("Install them?"))))
    await installPackages(missing);
}

async function up(lab: LabFolder, extras?: Extras): Promise<string[]> {
  const { labUp } = await import("../../lab/lifecycle.js");
  const { hasDevStack, selectDevStack } = await import("../../lab/demo.js");
  const standIns = await labUp(lab, extras);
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
  await offerPackages("lab");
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
