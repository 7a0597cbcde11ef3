// What drover keeps in Vault, as data. `setupVault` applies it and `renderSetupScript` prints it.
import type { VaultSettings } from "../../model/environment.js";
import { InputError } from "../../model/errors.js";
import type { JsonObject } from "../../model/spec.js";

/** An SSH mount with its CA and one role. */
export interface SigningRole {
  mount: string;
  name: string;
  seconds: number;
  fields: JsonObject;
  /** A role whose value of this field differs is someone else's, and is never overwritten. */
  mark: string;
}

export interface Policy {
  name: string;
  /** The policy's rules, one line each. Vault merges rules for one path, so environments add theirs side by side. */
  rules: string[];
}

/** A refused signing costs a use, so a node needs a few to retry. */
export const TOKEN_ROLE_FIELDS: JsonObject = {
  orphan: true,
  renewable: false,
  token_no_default_policy: true,
  token_num_uses: 5,
  token_type: "service",
};

export const userMounts = (s: VaultSettings): string[] => [...new Set([s.userMount, ...s.trustedUserMounts])];
export const hostMounts = (s: VaultSettings): string[] => [...new Set([s.hostMount, ...s.trustedHostMounts])];
export const userSignPath = (s: VaultSettings, mount = s.userMount): string => `${mount}/sign/${s.userRole}`;
export const nodeTokenPath = (s: VaultSettings): string => `auth/token/create/${s.tokenRole}`;
export const tokenRolePath = (s: VaultSettings): string => `auth/token/roles/${s.tokenRole}`;
export const aliasPattern = (domain: string): string => `*.${checkedName(domain)}`;

/** Vault reads a comma as a list and a star as a pattern, and compares aliases in lower case. */
export function checkedName(name: string): string {
  if (/^[a-z0-9-]+(\.[a-z0-9-]+)*$/i.test(name)) return name.toLowerCase();
  throw new InputError([
    {
      message: `${JSON.stringify(name)} is not a host name.`,
      remedy: "Use letters, digits, hyphens and dots.",
    },
  ]);
}

/** `accessor` is that of Vault's token auth method. */
export function signingRoles(settings: VaultSettings, accessor: string): SigningRole[] {
  const user = {
    name: settings.userRole,
    seconds: settings.userCertSeconds,
    mark: "allowed_users",
    fields: {
      key_type: "ca",
      allow_user_certificates: true,
      allow_user_key_ids: true,
      // A role knows no patterns for users: the operator's policy limits the principal.
      allowed_users: "*",
      default_extensions: { "permit-port-forwarding": "", "permit-pty": "" },
    },
  };
  const host = {
    name: settings.hostRole,
    seconds: settings.hostCertSeconds,
    mark: "allowed_domains",
    fields: {
      key_type: "ca",
      allow_host_certificates: true,
      allow_bare_domains: true,
      allow_subdomains: false,
      allowed_domains_template: true,
      allowed_domains: `{{identity.entity.aliases.${accessor}.name}}`,
    },
  };
  return [
    ...userMounts(settings).map((mount) => ({ mount, ...user })),
    ...hostMounts(settings).map((mount) => ({ mount, ...host })),
  ];
}

export function policies(settings: VaultSettings, domain: string): Policy[] {
  // A name with a comma matches the pattern and is then read as two names.
  const oneName = (key: string) =>
    ` required_parameters = ["${key}"]` +
    ` allowed_parameters = { "${key}" = ["${aliasPattern(domain)}"], "*" = [] }` +
    ` denied_parameters = { "${key}" = ["*,*"] }`;
  const hosts = hostMounts(settings);
  const users = userMounts(settings);
  return [
    {
      name: settings.signerPolicy,
      rules: hosts.map((mount) => rule(`${mount}/sign/${settings.hostRole}`, "update")),
    },
    {
      name: settings.operatorPolicy,
      rules: [
        ...users.map((mount) => rule(userSignPath(settings, mount), "update", oneName("valid_principals"))),
        rule(nodeTokenPath(settings), "update", oneName("entity_alias")),
        ...users.map((mount) => rule(`${mount}/roles/${settings.userRole}`, "read")),
        ...hosts.map((mount) => rule(`${mount}/roles/${settings.hostRole}`, "read")),
        rule(tokenRolePath(settings), "read"),
        rule("auth/token/lookup-self", "read"),
        rule("auth/token/revoke-self", "update"),
        rule("sys/capabilities-self", "update"),
      ],
    },
  ];
}

function rule(path: string, capability: string, limits = ""): string {
  return `path ${JSON.stringify(path)} { capabilities = ["${capability}"]${limits} }`;
}

/** As Vault names them. */
export const CA_KEY_TYPES = { ed25519: "ed25519", ecdsa: "ecdsa-sha2-nistp256" };
