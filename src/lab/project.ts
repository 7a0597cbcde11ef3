import { mkdir, readFile, symlink, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { parseDocument, stringify } from "yaml";
import { CHECKOUT } from "./shell.js";

/** Makes a Pulumi project that runs this checkout's program on copies of the demo's stack file and site. */
export async function copyDevProject(folder: string, stack: string, vaultAddress?: string): Promise<void> {
  for (const name of ["environments", "node_modules"]) await mkdir(join(folder, name), { recursive: true });
  await symlink(CHECKOUT, join(folder, "node_modules/drover"));
  await symlink(join(CHECKOUT, "node_modules/@pulumi"), join(folder, "node_modules/@pulumi"));
  const site = parseDocument(await readFile(join(CHECKOUT, "environments/lab.yaml"), "utf8"));
  if (vaultAddress) site.set("vaultAddress", vaultAddress);
  const files = {
    "Pulumi.yaml": stringify({ name: "drover", runtime: { name: "nodejs", options: { typescript: false } } }),
    "package.json": JSON.stringify({ type: "module", main: "index.js" }),
    "index.js": 'export * from "drover/program";\n',
    "environments/lab.yaml": site.toString(),
    [`Pulumi.${stack}.yaml`]: await readFile(join(CHECKOUT, "Pulumi.dev.yaml")),
  };
  for (const [name, text] of Object.entries(files)) await writeFile(join(folder, name), text);
}
