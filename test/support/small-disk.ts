import { once } from "node:events";
import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { messageOf } from "../../src/model/errors.js";
import type { Obstacle } from "./needs.js";

/** The arguments for `unshare` that run a script with a real file system of 16 MiB at /mnt, which only it sees. */
export function besideSmallDisk(script: string): string[] {
  return [
    "--map-root-user",
    "--mount",
    "sh",
    "-c",
    `mount -t tmpfs -o size=16m tmpfs /mnt && { ${script}; }`,
  ];
}

export function missingSmallDisk(): Promise<Obstacle> {
  return execa("unshare", besideSmallDisk("true")).then(() => undefined, messageOf);
}

/** Such a disk, reached through the process that holds it. */
export async function smallDisk() {
  const holder = execa("unshare", besideSmallDisk("echo; exec cat"), { reject: false });
  await once(holder.stdout, "data");
  const folder = `/proc/${holder.pid}/root/mnt`;
  const filler = join(folder, "filler");
  return {
    folder,
    /** Takes all the room that is left. */
    fill(): void {
      try {
        writeFileSync(filler, Buffer.alloc(16 * 2 ** 20), { flag: "a" });
      } catch (error) {
        if (error.code !== "ENOSPC") throw error;
      }
    },
    free: (): void => rmSync(filler),
    async dispose(): Promise<void> {
      holder.stdin.end();
      await holder;
    },
  };
}
