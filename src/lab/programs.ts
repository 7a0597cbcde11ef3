import { existsSync } from "node:fs";
import { symlink } from "node:fs/promises";
import { delimiter, join } from "node:path";
import { cached, cacheFolder } from "./cache.js";
import { asset, CHECKOUT, findOnPath, writeWrapper } from "./shell.js";
import { obtain, type Recipe } from "./supply/obtain.js";
import * as recipes from "./supply/recipes.js";

const RECIPES = {
  pulumi: recipes.pulumi,
  "pulumi-resource-kubernetes": recipes.kubernetesProvider,
  vault: recipes.vault,
  kubectl: recipes.kubectl,
} satisfies Record<string, Recipe>;

/** `pulumi` brings its Node language host. */
export type ProgramName = keyof typeof RECIPES;

export const LAB_PROGRAMS: ProgramName[] = ["pulumi", "pulumi-resource-kubernetes", "vault", "kubectl"];

/** Returns a folder that holds the programs, each from PATH, its makers' download or the registries. */
export async function ensurePrograms(names: readonly ProgramName[]): Promise<string> {
  const programs: Record<string, string[]> = {};
  // One at a time: two large Go builds at once need more memory than a small machine has.
  for (const name of [...names].sort()) {
    const installed = findInstalled(name);
    if (installed) {
      programs[name] = [installed];
      continue;
    }
    Object.assign(programs, await commandsOf(RECIPES[name]));
  }
  return binFolder(programs);
}

/** The command line of each program that a recipe gives, by its name. */
export async function commandsOf(recipe: Recipe): Promise<Record<string, string[]>> {
  const folder = await obtain(recipe);
  const oldHost = join(folder, recipes.OLD_LANGUAGE_HOST);
  return {
    [recipe.name]: [join(folder, recipe.name)],
    ...(existsSync(oldHost) && { "pulumi-language-nodejs": ["sh", asset("host/language-host.sh"), oldHost] }),
  };
}

/** Looks on PATH, but past the lab's own folders: their wrappers may belong to another checkout. */
function findInstalled(name: string): string | undefined {
  const folders = (process.env.PATH ?? "").split(delimiter);
  const own = join(cacheFolder(), "bin-");
  return findOnPath(name, folders.filter((folder) => !folder.startsWith(own)).join(delimiter));
}

function binFolder(programs: Record<string, string[]>): Promise<string> {
  return cached({ name: "bin", inputs: programs }, async (folder) => {
    for (const [name, argv] of Object.entries(programs)) {
      const [file = "", ...args] = argv;
      await (args.length > 0 ? writeWrapper(join(folder, name), argv) : symlink(file, join(folder, name)));
    }
  });
}

export interface Engine {
  /** To be laid over the process's environment. The caller adds a backend, a passphrase and PULUMI_HOME. */
  env: Record<string, string> & { PATH: string };
  /** One line for each plugin that is not the real one. */
  standIns: string[];
}

/** What the Pulumi engine needs to run offline with this checkout's `drover` and stand-in plugins. */
export async function engineEnvironment(
  names: readonly ProgramName[] = ["pulumi", "pulumi-resource-kubernetes"],
): Promise<Engine> {
  const script = (path: string): string[] => [process.execPath, join(CHECKOUT, "dist", path)];
  const own: Record<string, string[]> = {
    drover: script("cli/main.js"),
    "pulumi-resource-vsphere": script("lab/plugins/vsphere/main.js"),
  };
  const standIns = ["vSphere and its Pulumi provider: the lab's own plugin"];
  const realCommand = findInstalled("pulumi-resource-command");
  own["pulumi-resource-command"] = realCommand ? [realCommand] : script("lab/plugins/command/main.js");
  if (!realCommand) standIns.push("Pulumi's command provider: the lab's own plugin");

  const folders = [await binFolder(own), await ensurePrograms(names), process.env.PATH];
  const env = {
    PATH: folders.filter(Boolean).join(delimiter),
    PULUMI_SKIP_UPDATE_CHECK: "true",
    PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION: "true",
    PULUMI_IGNORE_AMBIENT_PLUGINS: "false",
    AWS_EC2_METADATA_DISABLED: "true",
  };
  return { env, standIns };
}
