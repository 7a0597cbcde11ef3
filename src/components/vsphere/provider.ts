import { createRequire } from "node:module";
import { join } from "node:path";
import * as pulumi from "@pulumi/pulumi";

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

/** What is left out comes from `VSPHERE_SERVER`, `VSPHERE_USER` and so on. */
export interface ProviderArgs {
  vsphereServer?: pulumi.Input<string>;
  user?: pulumi.Input<string>;
  password?: pulumi.Input<string>;
  allowUnverifiedSsl?: pulumi.Input<boolean>;
  /** Minutes. */
  apiTimeout?: pulumi.Input<number>;
}

/** An explicit vCenter, for programs without `@pulumi/vsphere`. That package's `Provider` serves as well. */
export class Provider extends pulumi.ProviderResource {
  constructor(name: string, args: ProviderArgs = {}, opts: pulumi.ResourceOptions = {}) {
    // A provider's settings travel as strings.
    const json = (value: unknown) => (value === undefined ? undefined : pulumi.jsonStringify(value));
    const settings = {
      ...args,
      password: args.password && pulumi.secret(args.password),
      allowUnverifiedSsl: json(args.allowUnverifiedSsl),
      apiTimeout: json(args.apiTimeout),
    };
    super("vsphere", name, settings, { version: PLUGIN_VERSION, ...opts });
  }
}
