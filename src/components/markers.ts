/** Components that stand for nothing outside the state, and steer what the engine deletes. */
import * as pulumi from "@pulumi/pulumi";
import { LIFETIME_TYPE, PROTECTION_TYPE } from "../state/names.js";

/**
 * Is deleted only when the whole cluster is. What is `deletedWith` it is then dropped without a call, so a
 * destroy needs neither Vault nor nodes. It also notes which run last got as far as its deletes.
 */
export class Lifetime extends pulumi.ComponentResource {
  #finish?: (outputs: pulumi.Inputs) => void;

  constructor(name: string, opts: pulumi.ComponentResourceOptions) {
    super(LIFETIME_TYPE, name, {}, opts);
    this.registerOutputs(
      new Promise<pulumi.Inputs>((resolve) => {
        this.#finish = resolve;
      }),
    );
  }

  noteFinished(run: number | undefined): void {
    this.#finish?.({ finished: run });
  }
}

/**
 * Bears the cluster's `protect` setting. While that is on, it depends on all other resources, so a destroy meets it first
 * and stops, even one that skips its preview. While it is off, the marker is still registered, because the engine refuses
 * to delete a resource that was protected. It is then deleted last, so a destroy that a guard refuses drops nothing.
 */
export class Protection extends pulumi.ComponentResource {
  constructor(name: string, opts: pulumi.ComponentResourceOptions) {
    super(PROTECTION_TYPE, name, {}, opts);
  }
}
