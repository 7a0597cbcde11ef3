import { existsSync, readdirSync, readFileSync } from "node:fs";
import { mkdir, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { OperationError } from "../model/errors.js";
import { awaitDiskRelease, createDisk, growDisk } from "./disk.js";
import { LabFolder, type MachineTemplate, PORT_GROUPS, shortHash, type Template } from "./folder.js";
import {
  cloneMachine,
  growMachineDisk,
  machineConsole,
  machineEnvironment,
  tellMachine,
} from "./machines/machine.js";
import { awaitLine, livingPid, readIfThere, signal, startDaemon, until } from "./processes.js";
import { asset, run } from "./shell.js";

export interface GuestSize {
  cpus: number;
  memoryMiB: number;
  diskGiB: number;
}

interface Card {
  /** Left out on the first card: one derived from the guest's name. */
  mac?: string;
  portGroup?: string;
}

export interface GuestSpec extends GuestSize, Card {
  name: string;
  template: string;
  /** Only a QEMU machine gets these two. */
  extraCards?: Card[];
  extraDisksGiB?: number[];
  /** Keys as in a VM's extraConfig, such as `guestinfo.userdata`. */
  guestinfo: Record<string, string>;
}

export type GuestState = "on" | "off" | "absent";

type Hardware = GuestSize & (Template | MachineTemplate) & Card & { extraCards?: Card[] };

/** SIGRTMIN+4, on which systemd powers off. */
const POWER_BUTTON = 38;
const SHUTDOWN_SECONDS = 60;
const EMULATED_SHUTDOWN_SECONDS = 180;
const ROOTS_ENVIRONMENT = [
  "env",
  "-i",
  "HOME=/root",
  "PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin",
];

function folderOf(name: string, lab: LabFolder): string {
  if (!/^\w[\w.-]*$/.test(name)) throw new OperationError(`The lab can't name a guest "${name}".`);
  return lab.path("guests", name);
}

function bridgeOf({ portGroup }: Card): string | undefined {
  return (PORT_GROUPS.find(({ name }) => name === portGroup) ?? PORT_GROUPS[0])?.bridge;
}

function hardwareOf(name: string, lab: LabFolder): Hardware {
  if (guestState(name, lab) === "absent") throw new OperationError(`The lab has no guest ${name}.`);
  return JSON.parse(readFileSync(join(folderOf(name, lab), "hardware.json"), "utf8"));
}

/** Whether it is a QEMU machine, and no container. */
export function isMachine(name: string, lab = new LabFolder()): boolean {
  return "image" in hardwareOf(name, lab);
}

export function listGuests(lab = new LabFolder()): string[] {
  return existsSync(lab.path("guests")) ? readdirSync(lab.path("guests")).sort() : [];
}

export function guestState(name: string, lab = new LabFolder()): GuestState {
  const folder = folderOf(name, lab);
  if (!existsSync(join(folder, "hardware.json"))) return "absent";
  return livingPid(join(folder, "supervisor.pid")) ? "on" : "off";
}

/** Clones a template and powers the clone on. Does not wait for it to boot. */
export async function createGuest(spec: GuestSpec, lab = new LabFolder()): Promise<void> {
  const { name, cpus, memoryMiB, diskGiB, mac = `02${shortHash(name).replace(/../g, ":$&")}` } = spec;
  const { templates, machines } = lab.record();
  const template = templates[spec.template] ?? machines[spec.template];
  if (!template) {
    throw new OperationError(
      `The lab has no template ${spec.template}. \`drover lab up --machines\` adds those of VMs.`,
    );
  }
  if (guestState(name, lab) !== "absent") throw new OperationError(`The lab already has a guest ${name}.`);

  const folder = folderOf(name, lab);
  await deleteGuest(name, lab); // what an interrupted clone left
  await mkdir(folder, { recursive: true });
  if ("image" in template)
    await cloneMachine(folder, template, [diskGiB, ...(spec.extraDisksGiB ?? [])], spec.guestinfo);
  else {
    await writeFile(join(folder, "guestinfo"), guestinfoEnvironment(spec.guestinfo));
    await createDisk(join(folder, "disk"), diskGiB);
    if (template.images) await run(["bash", asset("host/clone-images.sh"), template.images, folder]);
  }
  await writeFile(
    join(folder, "hardware.json"),
    JSON.stringify({
      ...template,
      mac,
      portGroup: spec.portGroup,
      extraCards: spec.extraCards,
      cpus,
      memoryMiB,
      diskGiB,
    }),
  );
  await powerOn(name, lab);
}

/** A systemd environment file with the variables in which cloud-init's VMware datasource finds guestinfo. */
export function guestinfoEnvironment(guestinfo: Record<string, string>): string {
  const lines = Object.entries(guestinfo).map(([key, value]) => {
    return `VMX_${key.toUpperCase().replace(/\W/g, "_")}="${value.replace(/["\\$`]/g, "\\$&")}"\n`;
  });
  return `VMX_GUESTINFO=true\n${lines.join("")}`;
}

/** The disk grows at once. CPUs and memory change at the next power on. */
export async function resizeGuest(name: string, size: GuestSize, lab = new LabFolder()): Promise<void> {
  const { cpus, memoryMiB, diskGiB } = size;
  const hardware = { ...hardwareOf(name, lab), cpus, memoryMiB, diskGiB };
  if ("image" in hardware)
    await growMachineDisk(folderOf(name, lab), diskGiB, guestState(name, lab) === "on");
  else await growDisk(join(folderOf(name, lab), "disk"), diskGiB);
  await writeFile(join(folderOf(name, lab), "hardware.json"), JSON.stringify(hardware));
}

export async function powerOn(name: string, lab = new LabFolder()): Promise<void> {
  if (guestState(name, lab) === "on") return;
  const hardware = hardwareOf(name, lab);
  const { mac, cpus, memoryMiB, extraCards = [] } = hardware;
  const [script, settings] =
    "image" in hardware
      ? ["machines/supervise.sh", machineEnvironment(hardware)]
      : ["host/supervise.sh", { LAYERS: hardware.layers.join(":"), CARD: hardware.networkCard }];
  const folder = folderOf(name, lab);
  const stem = join(folder, "supervisor");
  for (const file of [join(folder, "stop"), `${stem}.log`]) await rm(file, { force: true });
  // The supervisor leaves the lab's network, so that it can clear up after all that is in there has ended.
  await startDaemon(stem, ["unshare", "--net", "bash", asset(script)], {
    ...settings,
    LAB: lab.root,
    NETWORK: lab.network(),
    GUEST: folder,
    NAME: name,
    PORT: `v${shortHash(name)}`,
    MAC: mac,
    BRIDGE: bridgeOf(hardware),
    EXTRA_CARDS: extraCards.map((card) => `${bridgeOf(card)}=${card.mac}`).join(" "),
    CPUS: String(cpus),
    MEMORY_MIB: String(memoryMiB),
  });
  await awaitLine(stem, /^booting$/m);
}

/** Shuts the guest down, or with `hard` cuts its power. One that does not shut down in time is cut off too. */
export async function powerOff(name: string, { hard = false } = {}, lab = new LabFolder()): Promise<void> {
  if (guestState(name, lab) === "absent") return;
  const folder = folderOf(name, lab);
  await writeFile(join(folder, "stop"), "");
  // Signals are repeated, since a guest that has only just started does not hear them.
  const stopWith = (code: number | NodeJS.Signals): Promise<boolean> =>
    until(SHUTDOWN_SECONDS, () => {
      const init = livingPid(join(folder, "init.pid"));
      signal(init, code);
      return !init && guestState(name, lab) === "off";
    });
  const pressButton = async (): Promise<boolean> => {
    if (!isMachine(name, lab)) return stopWith(POWER_BUTTON);
    if (guestState(name, lab) === "on") await tellMachine(folder, "system_powerdown");
    return until(EMULATED_SHUTDOWN_SECONDS, () => guestState(name, lab) === "off");
  };
  const stopped = (!hard && (await pressButton())) || (await stopWith("SIGKILL"));
  if (!stopped) throw new OperationError(`The guest ${name} does not stop. See ${folder}/supervisor.log.`);
  await awaitDiskRelease(join(folder, "disk"));
}

export async function deleteGuest(name: string, lab = new LabFolder()): Promise<void> {
  await powerOff(name, { hard: true }, lab);
  await run(["rm", "-rf", "--one-file-system", folderOf(name, lab)]);
}

/** Runs a command as root in a guest, with no need of its network. Returns the output, or throws. */
export async function consoleExec(
  name: string,
  argv: string[],
  { input }: { input?: string } = {},
  lab = new LabFolder(),
): Promise<string> {
  const init = livingPid(join(folderOf(name, lab), "init.pid"));
  if (init && isMachine(name, lab))
    return machineConsole(folderOf(name, lab), [...ROOTS_ENVIRONMENT, ...argv], input);
  // Until process 1 is systemd, its root may still be the host's.
  if (!init || readIfThere(`/proc/${init}/comm`) !== "systemd\n") {
    throw new OperationError(`The guest ${name} is not running.`);
  }
  return run(["nsenter", `--target=${init}`, "--all", "--", ...ROOTS_ENVIRONMENT, ...argv], { input });
}
