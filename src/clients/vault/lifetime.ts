/** How long a Vault token lasts. Any other login is made afresh for each step, so it has no such end. */
import type { VaultSettings } from "../../model/environment.js";
import { LoggedIn } from "./login.js";
import { findLogin } from "./variables.js";

export interface TokenLife {
  source: string;
  /** The seconds until it ends, unless it is renewed. */
  left: number;
  /** The seconds until it ends whatever is done. A maximum of its mount shows only when a renewal meets it. */
  atMost: number;
}

interface Lookup {
  ttl: number;
  creation_ttl: number;
  /** In seconds since 1970. */
  creation_time: number;
  explicit_max_ttl: number;
  renewable: boolean;
}

function atMostOf({ ttl, creation_time, explicit_max_ttl, renewable }: Lookup): number {
  if (!renewable) return ttl;
  return explicit_max_ttl ? creation_time + explicit_max_ttl - Math.ceil(Date.now() / 1000) : Infinity;
}

/** Undefined for a login that does not end. With `renew`, the token is first renewed if it can be. */
export async function tokenLife(
  settings: VaultSettings,
  { renew }: { renew: boolean },
  env: NodeJS.ProcessEnv = process.env,
): Promise<TokenLife | undefined> {
  const login = findLogin(env);
  const vault = await LoggedIn.open(
    settings,
    login,
    env,
    "Give the token Vault's `default` policy, or use an AppRole.",
  );
  try {
    if (!("token" in login)) return undefined;
    const { data } = await vault.read<{ data: Lookup }>("auth/token/lookup-self");
    if (data.ttl === 0) return undefined;
    const life = { source: login.source, left: data.ttl, atMost: atMostOf(data) };
    // A renewal would cut a token back that someone has given more than its usual time.
    if (!renew || !data.renewable || data.ttl > data.creation_ttl) return life;
    const { auth } = await vault.write<{ auth: { lease_duration: number } }>("auth/token/renew-self", {});
    const left = auth.lease_duration;
    return { ...life, left, ...(left < data.creation_ttl && { atMost: left }) };
  } finally {
    await vault.close();
  }
}

/** The seconds until the JWT in VAULT_JWT ends, if that is the login. One in a file is renewed by its writer. */
export function jwtLife(env: NodeJS.ProcessEnv = process.env): number | undefined {
  if (!env.VAULT_JWT?.trim() || !("readJwt" in findLogin(env))) return undefined;
  const claims = Buffer.from(env.VAULT_JWT.split(".")[1] ?? "", "base64url").toString();
  const end = /"exp":\s*(\d+)/.exec(claims)?.[1];
  return end ? Number(end) - Date.now() / 1000 : undefined;
}

/** A CI job's JWT lasts minutes, and a run may last hours. So `work` gets a token for it, which is revoked afterwards. */
export async function withTokenForJwt<T>(
  settings: VaultSettings,
  env: NodeJS.ProcessEnv,
  work: (variables: { VAULT_TOKEN?: string }) => Promise<T>,
): Promise<T> {
  if (jwtLife(env) === undefined) return work({});
  const vault = await LoggedIn.open(settings, findLogin(env), env, "");
  return work({ VAULT_TOKEN: vault.token }).finally(() => vault.close());
}
