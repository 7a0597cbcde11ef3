// The newest Node and Pulumi that can be had, beside the oldest that drover supports.
import { join } from "node:path";
import { cached } from "../../src/lab/cache.js";
import { run } from "../../src/lab/shell.js";
import { condaClient } from "../../src/lab/supply/tools.js";

export const NEWEST_CLI = "3.281.0";
export const NEWEST_PACKAGES = ["@pulumi/pulumi@3.280.0", "@pulumi/kubernetes@4.34.2"];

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
