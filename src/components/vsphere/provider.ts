import * as pulumi from "@pulumi/pulumi";
import { PLUGIN_VERSION } from "./plugin-version.js";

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
