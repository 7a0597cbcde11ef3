import { readFileSync } from "node:fs";
import * as pulumi from "@pulumi/pulumi";
import { HELD_ADDONS } from "../state/names.js";

/** A resource of the add-ons that is in the state. */
export interface HeldResource {
  type: string;
  name: string;
}

/** For a run that leaves the add-ons as they are, their resources in the state's order. */
export function heldAddonsOfCaller(): HeldResource[] | undefined {
  const file = process.env[HELD_ADDONS];
  return file ? JSON.parse(readFileSync(file, "utf8")) : undefined;
}

/**
 * Stands for a resource that the caller has excluded from the run. The engine keeps its stored state whole, and
 * asks the provider nothing. It is registered only so that other resources keep their edges to it.
 */
export class Held extends pulumi.CustomResource {
  constructor({ type, name }: HeldResource, opts: pulumi.CustomResourceOptions) {
    super(type, name, {}, { ...opts, ignoreChanges: ["*"] });
  }
}
