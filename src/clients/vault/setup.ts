import { isDeepStrictEqual } from "node:util";
import type { KeyType, VaultSettings } from "../../model/environment.js";
import { InputError } from "../../model/errors.js";
import type { Requester } from "./connection.js";
import type { VaultError } from "./failure.js";
import {
  aliasPattern,
  CA_KEY_TYPES,
  type Policy,
  policies,
  type SigningRole,
  signingRoles,
  TOKEN_ROLE_FIELDS,
  tokenRolePath,
} from "./layout.js";
import { LoggedIn } from "./login.js";
import { refuseOverlap } from "./neighbours.js";
import { findLogin, tokenLogin } from "./variables.js";

export interface SetupOptions {
  /** An admin's token. Left out: the login is found as for any other command. */
  token?: string;
  /** Where VAULT_CACERT, VAULT_NAMESPACE and the login are read. @default process.env */
  env?: NodeJS.ProcessEnv;
  /** Of the CAs that are made. @default "ed25519" */
  keyType?: KeyType;
}

export interface SetupStep {
  path: string;
  result: "created" | "updated" | "unchanged";
  warning?: string;
}

type Fields = Record<string, unknown>;
type Mounts = Record<string, { type: string; accessor: string } | undefined>;

const NEEDS_ADMIN =
  "Setup needs a Vault admin's login. `drover vault setup --print` writes the commands for one to run.";

/**
 * Makes the mounts, CAs, roles and policies. It only adds: CAs stay, lists and policies grow and
 * lifetimes rise, so that setting up one environment never breaks another in the same Vault.
 */
export async function setupVault(
  settings: VaultSettings,
  domain: string,
  { token, env = process.env, keyType = "ed25519" }: SetupOptions = {},
): Promise<SetupStep[]> {
  const wantedPolicies = policies(settings, domain);
  const login = token ? tokenLogin(token, "the given token") : findLogin(env);
  const vault = await LoggedIn.open(settings, login, env, NEEDS_ADMIN);
  try {
    const { data: methods } = await vault.read<{ data: Mounts }>("sys/auth");
    const { data: mounts } = await vault.read<{ data: Mounts }>("sys/mounts");
    const roles = signingRoles(settings, methods["token/"]?.accessor ?? "");
    for (const role of roles) await refuseForeign(vault, role, mounts[`${role.mount}/`]?.type);
    await refuseOverlap(vault, settings, domain);

    const steps: SetupStep[] = [];
    for (const role of roles) {
      steps.push(
        await ensureMount(vault, role),
        await ensureCa(vault, role, keyType),
        await ensureRole(vault, role),
      );
    }
    for (const policy of wantedPolicies) {
      steps.push(await ensurePolicy(vault, policy, policy.name === settings.signerPolicy));
    }
    steps.push(await ensureTokenRole(vault, settings, domain));
    return steps;
  } finally {
    await vault.close();
  }
}

async function refuseForeign(vault: Requester, role: SigningRole, mountType?: string): Promise<void> {
  if (mountType === undefined) return;
  if (mountType !== "ssh") {
    const message = `Vault's mount ${role.mount} is of type ${mountType}, not ssh.`;
    throw new InputError([{ message, remedy: "Name another mount in the environment's `vault`." }]);
  }
  const present = await readIfThere(vault, rolePath(role));
  if (present && present[role.mark] !== role.fields[role.mark]) {
    const message = `Vault's role ${rolePath(role)} is not drover's: its ${role.mark} differs.`;
    throw new InputError([
      { message, remedy: "Name another role in the environment's `vault`, or delete this one." },
    ]);
  }
}

async function ensureMount(vault: Requester, { mount, seconds }: SigningRole): Promise<SetupStep> {
  const path = `sys/mounts/${mount}`;
  const { data: mounts } = await vault.read<{ data: Mounts }>("sys/mounts");
  const isNew = !mounts[`${mount}/`];
  if (isNew) await vault.write(path, { type: "ssh", description: "drover's SSH CA" });
  const { data } = await vault.read<{ data: { max_lease_ttl: number } }>(`${path}/tune`);
  const tooShort = data.max_lease_ttl < seconds;
  if (tooShort) await vault.write(`${path}/tune`, { max_lease_ttl: `${seconds}s` });
  if (isNew) return { path, result: "created" };
  return { path, result: tooShort ? "updated" : "unchanged" };
}

async function ensureCa(vault: Requester, { mount }: SigningRole, keyType: KeyType): Promise<SetupStep> {
  const path = `${mount}/config/ca`;
  if (await readIfThere(vault, path)) return { path, result: "unchanged" };
  await vault.write(path, { generate_signing_key: true, key_type: CA_KEY_TYPES[keyType] });
  return { path, result: "created" };
}

function ensureRole(vault: Requester, role: SigningRole): Promise<SetupStep> {
  return ensure(vault, rolePath(role), (present) => {
    const seconds = Math.max(role.seconds, Number(present.max_ttl ?? 0));
    return { ...role.fields, ttl: seconds, max_ttl: seconds };
  });
}

function ensureTokenRole(vault: Requester, settings: VaultSettings, domain: string): Promise<SetupStep> {
  const including = (list: unknown, item: string) =>
    [...new Set([...((list as string[]) ?? []), item])].sort();
  return ensure(vault, tokenRolePath(settings), (present) => ({
    ...TOKEN_ROLE_FIELDS,
    allowed_policies: including(present.allowed_policies, settings.signerPolicy.toLowerCase()),
    allowed_entity_aliases: including(present.allowed_entity_aliases, aliasPattern(domain)),
    token_explicit_max_ttl: Math.max(settings.nodeTokenSeconds, Number(present.token_explicit_max_ttl ?? 0)),
  }));
}

async function ensurePolicy(
  vault: Requester,
  { name, rules }: Policy,
  forNodes: boolean,
): Promise<SetupStep> {
  let lines: string[] = [];
  const step = await ensure(vault, `sys/policies/acl/${name}`, ({ policy }) => {
    lines = policy ? String(policy).trimEnd().split("\n") : [];
    const missing = rules.filter((rule) => !lines.includes(rule));
    return { policy: missing.length > 0 ? `${[...lines, ...missing].join("\n")}\n` : policy };
  });
  const signsOnly = lines.every((line) => /^(path "[^"*+]+\/sign\/[^"*+]+" \{.*\}|#.*|)$/.test(line));
  if (!forNodes || signsOnly) return step;
  const warning = `The policy ${name} has rules that are not drover's, and every node's token gets them. Set vault.signerPolicy to a name of its own.`;
  return { ...step, warning };
}

async function ensure(vault: Requester, path: string, want: (present: Fields) => Fields): Promise<SetupStep> {
  const present = await readIfThere(vault, path);
  const wanted = want(present ?? {});
  if (present && Object.entries(wanted).every(([key, value]) => isDeepStrictEqual(present[key], value))) {
    return { path, result: "unchanged" };
  }
  await vault.write(path, wanted);
  return { path, result: present ? "updated" : "created" };
}

function readIfThere(vault: Requester, path: string): Promise<Fields | undefined> {
  return vault.read<{ data: Fields }>(path).then(
    ({ data }) => data,
    (error: VaultError) => {
      if (error.failure === "missing") return undefined;
      throw error;
    },
  );
}

function rolePath({ mount, name }: SigningRole): string {
  return `${mount}/roles/${name}`;
}
