import { gzipSync } from "node:zlib";
import { stringify } from "yaml";
import { type Environment, keyTypeOf } from "../model/environment.js";
import { deepMerge, isObject } from "../model/json.js";
import { networkIn } from "../model/networks.js";
import type { NodeRecord } from "../model/roster.js";
import type { ExtraNetwork, Group, Json, JsonObject } from "../model/spec.js";
import { addressAt, toNumber } from "./address.js";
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
  /** PEM. Left out: the system's CAs. */
  vaultCa?: string;
}

/** The texts of registration/guest/, which run as the VM boots. */
export interface GuestScripts {
  network: string;
  setClock: string;
}

/**
 * What Linux calls the cards of a vSphere VM. A card is found by its MAC, but where there is no netplan, cloud-init before
 * 22.3 takes its key for its name.
 */
const CARD_NAMES = [
  "ens192",
  "ens224",
  "ens256",
  "ens161",
  "ens193",
  "ens225",
  "ens257",
  "ens162",
  "ens194",
  "ens226",
];

/**
 * One MAC for each card, from VMware's range for static ones. cloud-init finds a card by it, whatever
 * the guest calls the interface. It follows the address, so a replacement leaves no ARP entry stale.
 */
export function macAddresses({ group, record }: Pick<Guest, "group" | "record">): string[] {
  return Array.from({ length: 1 + group.extraNetworks.length }, (_, card) => {
    const low = (toNumber(record.address) ^ (card << 18)) & 0x3fffff;
    return `00:50:56${low.toString(16).padStart(6, "0").replace(/../g, ":$&")}`;
  });
}

function withPrefix(address: string, subnet: string): string {
  return `${address}/${subnet.split("/")[1]}`;
}

function extraCard({ subnet, networkOffset = 0, mtu, routes = [] }: ExtraNetwork, index: number): JsonObject {
  if (!subnet) {
    const ignored = { "use-routes": false, "use-dns": false, ...(mtu && { "use-mtu": false }) };
    return { dhcp4: true, optional: true, "dhcp4-overrides": ignored, ...(mtu && { mtu }) };
  }
  const addresses = [withPrefix(addressAt(subnet, networkOffset + index), subnet)];
  return { addresses, ...(mtu && { mtu }), ...(routes.length > 0 && { routes }) };
}

export function metadata(guest: Guest): JsonObject {
  const { environment, group, record } = guest;
  const { dnsServers, domains } = environment.network;
  const pool = environment.pools.find(({ name }) => name === record.pool);
  const { subnet, gateway } = networkIn(environment, group, pool);
  const primary = {
    addresses: [withPrefix(record.address, subnet)],
    // For ifupdown, cloud-init writes a default among `routes` as a command that Debian no longer has.
    gateway4: gateway,
    nameservers: { addresses: dnsServers, search: domains },
  };
  const settings = [primary, ...group.extraNetworks.map((card) => extraCard(card, record.index))];
  const cards = macAddresses(guest).map((macaddress, card) => [
    CARD_NAMES[card] ?? `card${card}`,
    { match: { macaddress }, "accept-ra": false, "link-local": [], ...settings[card] },
  ]);
  return {
    "instance-id": `${record.name}-${record.serial}-${record.generation}`,
    "local-hostname": record.name,
    network: { version: 2, ethernets: Object.fromEntries(cards) },
    redact: ["userdata"],
  };
}

/** These run before sshd starts. The clock is set at every boot, as it then comes from the host again. */
function bootCommands(guest: Guest, { vaultCa }: GuestTrust, scripts: GuestScripts): Json[] {
  const { network, vault } = guest.environment;
  const { dnsServers, domains } = network;
  const search = domains.length > 0 && `search ${domains.join(" ")}`;
  const resolvers =
    dnsServers.length > 0 ? lines(...dnsServers.map((server) => `nameserver ${server}`), search) : "";
  const cards = guest.group.extraNetworks.map((card, at) => ({
    ...card,
    mac: macAddresses(guest)[at + 1] ?? "",
  }));
  const routes = cards.flatMap(({ routes = [] }) => routes.map(({ to, via }) => `${to} via ${via}`));
  const leasing = cards.flatMap(({ subnet, mac }) => (subnet ? [] : mac));
  const once = ["cloud-init-per", "instance", "drover-network"];
  // cloud-init counts a failure of the last command as its own, and a Vault that is away must not cause one.
  const tolerant = ["sh", "-c", '"$@" || true', "sh"];
  return [
    [...once, "bash", "-c", scripts.network, "network.sh", resolvers, routes.join("\n"), ...leasing],
    [...tolerant, "python3", "-c", scripts.setClock, vault.address, vaultCa ?? ""],
  ];
}

export function userdata(guest: Guest, trust: GuestTrust, scripts: GuestScripts): string {
  const { environment, group, record } = guest;
  const { user } = environment.ssh;
  const ssh = "/etc/ssh/drover";
  const sshd = lines(
    `TrustedUserCAKeys ${ssh}/user_ca.pub`,
    `AuthorizedPrincipalsFile ${ssh}/principals/%u`,
    "PasswordAuthentication no",
    "KbdInteractiveAuthentication no",
    "PermitRootLogin no",
    // Every node that joins logs in to a master, and sshd begins to drop logins at ten.
    "MaxStartups 50:30:100",
  );
  const config: JsonObject = {
    hostname: record.name,
    fqdn: record.fqdn,
    prefer_fqdn_over_hostname: false,
    manage_etc_hosts: "localhost",
    bootcmd: bootCommands(guest, trust, scripts),
    ssh_genkeytypes: [keyTypeOf(environment.ssh)],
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

export function guestinfo(
  guest: Guest,
  trust: GuestTrust,
  scripts: GuestScripts,
): { metadata: string; userdata: string } {
  const pack = (text: string): string => gzipSync(text).toString("base64");
  return { metadata: pack(yaml11(metadata(guest))), userdata: pack(userdata(guest, trust, scripts)) };
}
