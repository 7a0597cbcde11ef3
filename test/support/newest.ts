// The newest Node and Pulumi that can be had, beside the oldest that drover supports.
import { join } from "node:path";
import { cached } from "../../src/lab/cache.js";
import { run } from "../../src/lab/shell.js";
import { condaClient } from "../../src/lab/supply/tools.js";

/** The folder that holds Node 24's `node` and `npm`. */
export async function newestNode(): Promise<string> {
  const packages = ["nodejs=24"];
  const folder = await cached(
    { name: "node", inputs: packages, title: "fetching Node 24" },
    async (partial) =>
      run([
        await condaClient(),
        "create",
        "-q",
        "-y",
        "-p",
        join(partial, "prefix"),
        "-c",
        "conda-forge",
        ...packages,
      ]),
  );
  return join(folder, "prefix/bin");
}
