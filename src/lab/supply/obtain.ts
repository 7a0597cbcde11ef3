import { existsSync } from "node:fs";
import { messageOf, OperationError } from "../../model/errors.js";
import { cached, entryFolder } from "../cache.js";
import { say } from "../progress.js";
import { type Download, download } from "./download.js";
import { fromRegistries, type RegistrySource } from "./registries.js";

/** Where some programs can be had. */
export interface Recipe {
  name: string;
  downloads?: Download[];
  registries: RegistrySource;
  /** A cold build's duration on two cores, where it is long enough to warn of. */
  minutes?: number;
}

/** Returns a cached folder with the recipe's programs: the makers' download, else the registries' build. */
export async function obtain({ name, downloads, registries, minutes }: Recipe): Promise<string> {
  const source = process.env.DROVER_LAB_SOURCE;
  if (source && source !== "registries") {
    throw new OperationError(`DROVER_LAB_SOURCE is "${source}". Set it to "registries", or unset it.`);
  }
  const verb = "go" in registries ? "building" : "fetching";
  const estimate = minutes ? ` (about ${minutes} min, once)` : "";
  const built = { name, inputs: registries, title: `${verb} ${name}${estimate}` };

  if (downloads && !source && !existsSync(entryFolder(built))) {
    try {
      return await cached({ name, inputs: downloads, title: `downloading ${name}` }, async (folder) => {
        for (const each of downloads) await download(each, folder);
      });
    } catch (error) {
      say(`${messageOf(error)} Trying the package registries.`);
    }
  }
  return cached(built, (folder) => fromRegistries(registries, folder));
}
