import { once } from "node:events";
import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { messageOf } from "../../src/model/errors.js";
import type { Obstacle } from "./needs.js";

const UNSHARE = ["--map-root-user", "--mount", "sh", "-c"];

export function missingSmallDisk(): Promise<Obstacle> {
  return execa("unshare", [...UNSHARE, "mount -t tmpfs tmpfs /mnt"]).then(() => undefined, messageOf);
}

/** A real file system of 16 MiB, mounted in a namespace of its own and reached through the process that holds it. */
export async function smallDisk() {
  const script = "mount -t tmpfs -o size=16m tmpfs /mnt && echo && exec cat";
  const holder = execa("unshare", [...UNSHARE, script], { reject: false });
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
