/** A VM's cards and further disks. Each may be written as a single value, or with keys. */
import { z } from "zod";
import type { OwnNetwork } from "../../model/environment.js";
import { firstHostOf } from "../../plan/addresses.js";
import { disk, integer } from "./amounts.js";
import { BadValue, key, orJust, scalar } from "./kit.js";
import { text } from "./names.js";
import { address, destination, subnet } from "./network.js";

export const networkOffset = integer(0, 2 ** 24);

function needs(missing: string, given: string): { path: string[]; message: string; params: object } {
  return {
    path: [given],
    message: `needs ${missing}`,
    params: { remedy: `Add ${missing}, or take ${given} out.` },
  };
}

export const ownNetwork = orJust(
  "name",
  z
    .object({
      name: key(text, "The port group."),
      subnet: key(
        subnet.optional(),
        "A range of its own. By default the environment's. It can't change under a node.",
      ),
      gateway: key(address.optional(), "By default that subnet's first address."),
    })
    .refine((keys) => !keys.gateway || keys.subnet, needs("subnet", "gateway")),
).transform(
  ({ name, subnet, gateway }): OwnNetwork =>
    subnet ? { name, subnet, gateway: gateway ?? firstHostOf(subnet) } : name,
);

const route = z.object({
  to: key(destination, "The range that is reached through this card."),
  via: key(address, "A router on the card's subnet."),
});

export const extraNetwork = orJust(
  "name",
  z
    .object({
      name: key(text, "The port group."),
      subnet: key(subnet.optional(), "Its range, for a static address. Left out, the card uses DHCP."),
      networkOffset: key(
        networkOffset.optional(),
        "The card's address is the subnet's, plus this, plus the node's index.",
      ),
      mtu: key(integer(576, 9000).optional(), "The card's MTU, which the switch must allow."),
      routes: key(z.array(route).optional(), "Further ranges behind it."),
    })
    .refine((card) => !card.subnet || card.networkOffset !== undefined, needs("networkOffset", "subnet"))
    .refine((card) => card.networkOffset === undefined || card.subnet, needs("subnet", "networkOffset"))
    .refine((card) => !card.routes?.length || card.subnet, needs("subnet", "routes")),
);

/** These are in use, or hold drover's own files, by the time that a disk is mounted. */
const SYSTEM_FOLDER =
  /^\/((bin|boot|dev|etc|lib|lib64|proc|run|sbin|sys|usr|var\/run|var\/lib\/cloud)(\/.*)?|home|root|tmp|var|var\/lib|var\/log)$/;

const folder = scalar<string>({
  title: "folder",
  expected: "a folder such as /var/lib/data, of letters, digits, '-', '_' and '.'",
  read(written) {
    const path = written.replace(/\/+$/, "");
    if (!/^(\/\w[\w.-]*)+$/.test(path)) return undefined;
    if (!SYSTEM_FOLDER.test(path)) return path;
    throw new BadValue(
      `${path} is in use by the time that a disk is mounted`,
      "Choose a folder such as /var/lib/containerd, or give this one its volume in the template.",
    );
  },
});

export const extraDisk = orJust(
  "size",
  z.object({
    size: key(disk, "A bare number is GiB."),
    mount: key(folder.optional(), "It gets ext4 and is mounted here. Left out, it stays blank."),
  }),
);
