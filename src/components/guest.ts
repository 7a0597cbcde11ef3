import { readFileSync } from "node:fs";
import * as pulumi from "@pulumi/pulumi";
import { type CaKeys, vaultCaCertificate } from "../clients/vault/index.js";
import { type Guest, guestinfo } from "../render/guestinfo.js";

const [network = "", setClock = ""] = ["network.sh", "set-clock.py"].map((name) =>
  readFileSync(new URL(`../registration/guest/${name}`, import.meta.url), "utf8"),
);

/** The keys of a VM's extraConfig from which cloud-init takes its name, address and trust. */
export function bootData(
  guest: Guest,
  principal: string,
  authorities: CaKeys,
  hostKey: pulumi.Input<string>,
): Record<string, pulumi.Input<string>> {
  const trust = { principal, userAuthorities: authorities.user, vaultCa: vaultCaCertificate() };
  const data = pulumi
    .output(hostKey)
    .apply((firstContactKey) => guestinfo(guest, { ...trust, firstContactKey }, { network, setClock }));
  return {
    "guestinfo.metadata": data.metadata,
    "guestinfo.metadata.encoding": "gzip+base64",
    "guestinfo.userdata": data.userdata,
    "guestinfo.userdata.encoding": "gzip+base64",
  };
}
