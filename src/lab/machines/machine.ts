/** What a guest that is a QEMU machine needs in place of a container's. Each function takes the guest's folder. */
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { mkdir, writeFile } from "node:fs/promises";
import { connect } from "node:net";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { join as commandLine } from "shlex";
import { OperationError } from "../../model/errors.js";
import { cacheFolder } from "../cache.js";
import type { MachineTemplate } from "../folder.js";
import { withLock } from "../lock.js";
import { run } from "../shell.js";

const CONSOLE_MS = 20 * 60_000;

export async function cloneMachine(
  folder: string,
  { image }: MachineTemplate,
  [diskGiB, ...extraDisksGiB]: number[],
  guestinfo: Record<string, string>,
): Promise<void> {
  await writeFile(join(folder, "uuid"), randomUUID());
  await mkdir(join(folder, "guestinfo.d"));
  for (const [key, value] of Object.entries(guestinfo))
    await writeFile(join(folder, "guestinfo.d", key), value);
  const backing = ["-b", join(image, "disk.raw"), "-F", "raw"];
  await run(["qemu-img", "create", "-f", "qcow2", ...backing, join(folder, "disk.qcow2"), `${diskGiB}G`]);
  for (const [at, size] of extraDisksGiB.entries())
    await run(["qemu-img", "create", "-f", "qcow2", join(folder, `unit-${at + 1}.qcow2`), `${size}G`]);
}

/** For machines/supervise.sh. The VM can mount the lab's cache, read-only, by the tag `cache`. */
export function machineEnvironment({ image, rootDevice, clockError }: MachineTemplate): NodeJS.ProcessEnv {
  return {
    IMAGE: image,
    ROOT_DEVICE: rootDevice,
    CLOCK_ERROR: String(clockError),
    ACCELERATED: process.env.DROVER_LAB_KVM === "1" ? "yes" : "",
    SHARES: `cache ${cacheFolder()}`,
  };
}

/** Gives QEMU's monitor a command. */
export async function tellMachine(folder: string, command: string): Promise<void> {
  await once(connect(join(folder, "monitor.sock")).end(`${command}\n`).resume(), "close");
}

export async function growMachineDisk(folder: string, gib: number, isOn: boolean): Promise<void> {
  if (isOn) await tellMachine(folder, `block_resize disk ${gib}G`);
  else await run(["qemu-img", "resize", join(folder, "disk.qcow2"), `${gib}G`]);
}

/** Runs a command in the root shell on the VM's second serial port. That takes one caller at a time. */
export function machineConsole(folder: string, argv: string[], input = ""): Promise<string> {
  const mark = randomUUID();
  const script = `${commandLine(["printf", "%s", input])} | ${commandLine(argv)}`;
  // A terminal takes only short lines. The quotes keep its echo of the command from passing for the mark.
  const typed = [
    "",
    "base64 -d >/run/console.sh <<END",
    ...(Buffer.from(script)
      .toString("base64")
      .match(/.{1,76}/g) ?? []),
    "END",
    `bash /run/console.sh >/run/console.out 2>/run/console.err; status=$?; echo; echo ${mark}''; base64 /run/console.out; echo -; base64 /run/console.err; echo ${mark}'' $status`,
    "",
  ];
  return withLock(join(folder, "shell.lock"), async () => {
    const port = connect({ path: join(folder, "shell.sock"), signal: AbortSignal.timeout(CONSOLE_MS) });
    port.write(typed.join("\n"));
    try {
      let answer: string | undefined;
      for await (const line of createInterface({ input: port })) {
        if (line === mark) answer = "";
        else if (answer !== undefined && !line.startsWith(mark)) answer += line;
        else if (answer !== undefined) {
          const [stdout = "", stderr] = answer
            .split("-")
            .map((part) => Buffer.from(part, "base64").toString());
          if (line === `${mark} 0`) return stdout.replace(/\n$/, "");
          throw new OperationError(`${commandLine(argv)} failed:\n${stderr || stdout}`);
        }
      }
      throw new OperationError("The VM stopped before its command ended.");
    } finally {
      port.destroy();
    }
  });
}
