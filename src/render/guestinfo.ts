import { gzipSync } from "node:zlib";
import { stringify } from "yaml";
import type { Environment } from "../model/environment.js";
import { deepMerge, isObject } from "../model/json.js";
import type { NodeRecord } from "../model/roster.js";
import type { Group, Json, JsonObject } from "../model/spec.js";
import { addressNumber } from "./address.js";
import { lines } from "./files.js";

export interface Guest {
  environment: Environment;
  group: Group;
  record: NodeRecord;
}

export interface GuestTrust {
  principal: string;
  userAuthorities: string[];
  firstContactKey: string;
}

/**
 * One MAC for each card, from VMware's range for static ones. cloud-init finds a card by it, whatever
 * the guest calls the interface. It follows the address, so a replacement leaves no ARP entry stale.
 */
export function macAddresses({ group, record }: Pick<Guest, "group" | "record">): string[] {
  return Array.from({ length: 1 + group.extraNetworks.length }, (_, card) => {
    const low = (addressNumber(record.address) ^ (card << 18)) & 0x3fffff;
    return `00:50:56${low.toString(16).padStart(6, "0").replace(/../g, ":$&")}`;
  });
}

export function metadata(guest: Guest): JsonObject {
  const { record } = guest;
  const { subnet, gateway, dnsServers, domains } = guest.environment.network;
  const primary = {
    addresses: [`${record.address}/${subnet.split("/")[1]}`],
    routes: [{ to: "0.0.0.0/0", via: gateway }],
    nameservers: { addresses: dnsServers, search: domains },
  };
  const extra = { dhcp4: true, optional: true, "dhcp4-overrides": { "use-routes": false, "use-dns": false } };
  const cards = macAddresses(guest).map((macaddress, card) => [
    `card${card}`,
    { match: { macaddress }, "accept-ra": false, "link-local": [], ...(card === 0 ? primary : extra) },
  ]);
  return {
    "instance-id": `${record.name}-${record.serial}-${record.generation}`,
    "local-hostname": record.name,
    network: { version: 2, ethernets: Object.fromEntries(cards) },
    redact: ["userdata"],
  };
}

export function userdata({ environment, group, record }: Guest, trust: GuestTrust): string {
  const { user } = environment.ssh;
  const ssh = "/etc/ssh/drover";
  const sshd = lines(
    `TrustedUserCAKeys ${ssh}/user_ca.pub`,
    `AuthorizedPrincipalsFile ${ssh}/principals/%u`,
    "PasswordAuthentication no",
    "KbdInteractiveAuthentication no",
    "PermitRootLogin no",
  );
  const config: JsonObject = {
    hostname: record.name,
    fqdn: record.fqdn,
    prefer_fqdn_over_hostname: false,
    manage_etc_hosts: "localhost",
    ssh_genkeytypes: ["ed25519"],
    users: [{ name: user, shell: "/bin/bash", lock_passwd: true, sudo: "ALL=(ALL) NOPASSWD:ALL" }],
    write_files: [
      { path: `${ssh}/user_ca.pub`, content: lines(...trust.userAuthorities.map((key) => key.trim())) },
      { path: `${ssh}/principals/${user}`, content: lines(trust.principal) },
      { path: `${ssh}/first_contact_key`, content: trust.firstContactKey, permissions: "0600" },
      { path: "/etc/ssh/sshd_config.d/00-drover.conf", content: sshd },
      {
        path: "/etc/ssh/sshd_config.d/01-drover-first-contact.conf",
        content: `HostKey ${ssh}/first_contact_key\n`,
      },
      // This file keeps cloud-init from taking the VM for a new machine when a later boot misses the datasource.
      { path: "/etc/cloud/cloud.cfg.d/99-drover.cfg", content: "manual_cache_clean: true\n" },
    ],
  };
  return `#cloud-config\n${yaml11(withExtra(config, group.cloudInit, user))}`;
}

/** The user's entry for drover's own account may add to it, such as groups. It can't change what drover sets. */
function withExtra(config: JsonObject, extra: JsonObject, account: string): JsonObject {
  const merged = deepMerge([config, extra], { lists: "join" });
  const users = merged.users as Json[];
  const isOurs = (entry: Json): boolean => (isObject(entry) ? entry.name : entry) === account;
  const ours = Object.assign({}, ...users.filter(isOurs).filter(isObject).reverse());
  return {
    ...merged,
    users: [ours, ...users.filter((entry) => !isOurs(entry))],
    ssh_genkeytypes: [...new Set(merged.ssh_genkeytypes as Json[])],
  };
}

/** cloud-init reads YAML 1.1, where a bare `no` or `00:50:56` is not text. */
function yaml11(value: JsonObject): string {
  return stringify(value, { version: "1.1", defaultStringType: "QUOTE_DOUBLE", lineWidth: 0 });
}

export function guestinfo(guest: Guest, trust: GuestTrust): { metadata: string; userdata: string } {
  const pack = (text: string): string => gzipSync(text).toString("base64");
  return { metadata: pack(yaml11(metadata(guest))), userdata: pack(userdata(guest, trust)) };
}
