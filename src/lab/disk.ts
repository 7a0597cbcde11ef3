import { existsSync } from "node:fs";
import { rm, stat, truncate, writeFile } from "node:fs/promises";
import { OperationError } from "../model/errors.js";
import { until } from "./processes.js";
import { run } from "./shell.js";

const GIB = 2 ** 30;

/**
 * Makes a sparse XFS image, which unlike ext4 grows while mounted without CAP_SYS_RESOURCE.
 * On a host that can't, there is no image, and the guest gets a plain folder.
 */
export async function createDisk(file: string, gib: number): Promise<void> {
  await writeFile(file, "");
  await truncate(file, gib * GIB);
  await run(["mkfs.xfs", "-q", file]).catch(() => rm(file));
}

/** Grows the device. The file system is the guest's to grow. */
export async function growDisk(file: string, gib: number): Promise<void> {
  if (!existsSync(file) || (await stat(file)).size >= gib * GIB) return;
  await truncate(file, gib * GIB);
  for (const device of await loopDevices(file)) await run(["losetup", "--set-capacity", device]);
}

/** The kernel frees the loop device by itself, shortly after the guest's last process ends. */
export async function awaitDiskRelease(file: string): Promise<void> {
  if (await until(60, async () => (await loopDevices(file)).length === 0)) return;
  throw new OperationError(`${file} is still attached to a loop device.`);
}

async function loopDevices(file: string): Promise<string[]> {
  if (!existsSync(file)) return [];
  const list = await run(["losetup", "--associated", file, "--noheadings", "--output", "NAME"]);
  return list.split(/\s+/).filter(Boolean);
}
