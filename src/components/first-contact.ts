import type * as pulumi from "@pulumi/pulumi";
import { noteAddresses, takeAddresses } from "../registration/sighting.js";
import { succeeded } from "./order.js";
import type { Site, VirtualMachine } from "./vsphere/index.js";

const LONGEST_PAUSE_SECONDS = 60;

/** Asks vCenter about a new VM now and then until it is trusted, so that the step can say why it never answered. */
export function watchFirstContact(
  site: Site,
  vm: VirtualMachine,
  trust: pulumi.CustomResource,
  bootSeconds: number,
): void {
  vm.id.apply((id) => {
    let isOver = false;
    const look = async (): Promise<void> => {
      const addresses = await site.addressesOf(id);
      if (addresses && !isOver) noteAddresses(id, addresses);
    };
    // The word only adds to an error, so a failure to leave it must not cause one.
    const timer = setInterval(
      () => look().catch(() => {}),
      Math.min(LONGEST_PAUSE_SECONDS, bootSeconds / 3) * 1000,
    ).unref();
    Promise.allSettled([succeeded([trust])]).then(() => {
      isOver = true;
      clearInterval(timer);
      takeAddresses(id);
    });
  });
}
