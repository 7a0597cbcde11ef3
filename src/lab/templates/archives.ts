import { copyFile, mkdir, readdir, writeFile } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { create } from "tar";
import type { Runtime } from "../../model/releases.js";
import { cached } from "../cache.js";
import { runtime } from "../supply/kubernetes.js";
import { obtain } from "../supply/obtain.js";
import { sha256 } from "./oci.js";

/** Folders that hold containerd, runc and the CNI plugins, each with its checksum, at the paths that their makers use. */
export async function runtimeArchives(versions: Runtime): Promise<string[]> {
  const folders: string[] = [];
  for (const recipe of Object.values(runtime(versions))) {
    const programs = await obtain(recipe);
    const pack = async (folder: string): Promise<void> => {
      for (const { url, checksumsUrl } of recipe.downloads ?? []) {
        const [file = "", checksums = ""] = [url, checksumsUrl].map((each) =>
          join(folder, new URL(each).pathname),
        );
        await mkdir(dirname(file), { recursive: true });
        // Nothing is compressed, which would only cost each guest time.
        if (/gz$/.test(file))
          await create({ file, cwd: programs, gzip: { level: 0 } }, await readdir(programs));
        else await copyFile(join(programs, basename(file)), file);
        await writeFile(checksums, `${await sha256(file)}  ${basename(file)}\n`);
      }
    };
    folders.push(
      await cached({ name: `archive-${recipe.name}`, inputs: [programs, recipe.downloads] }, pack),
    );
  }
  return folders;
}
