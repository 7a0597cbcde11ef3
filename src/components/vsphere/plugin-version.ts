import { createRequire } from "node:module";
import { join } from "node:path";

/** The plugin that is asked for when `@pulumi/vsphere` is not installed. */
const DEFAULT_VERSION = "4.17.0";

/** The plugin version of the first `@pulumi/vsphere` that one of these files could import. */
export function pluginVersion(importers: string[]): string {
  for (const importer of importers) {
    try {
      const manifest = createRequire(importer)("@pulumi/vsphere/package.json");
      return manifest.pulumi?.version ?? manifest.version;
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== "MODULE_NOT_FOUND") throw error;
    }
  }
  return DEFAULT_VERSION;
}

export const PLUGIN_VERSION = pluginVersion([join(process.cwd(), "package.json"), import.meta.url]);
