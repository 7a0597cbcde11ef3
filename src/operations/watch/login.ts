import { LoggedIn } from "../../clients/vault/login.js";
import { findLogin } from "../../clients/vault/variables.js";
import type { VaultSettings } from "../../model/environment.js";

const HOUR = 3600;
const WARN_WITHIN = 72 * HOUR;

/**
 * Renews this process's Vault token. Returns the seconds until it should be renewed again, and a warning if
 * it is coming to an end all the same. An AppRole logs in afresh for each step, and is only tried.
 */
export async function renewLogin(
  settings: VaultSettings,
  env = process.env,
): Promise<{ again: number; warning?: string }> {
  const login = findLogin(env);
  const vault = await LoggedIn.open(
    settings,
    login,
    env,
    "Give the token Vault's `default` policy, or use an AppRole.",
  );
  try {
    if (!("token" in login)) return { again: HOUR };
    const { data } = await vault.read<{ data: { ttl: number; creation_ttl: number; renewable: boolean } }>(
      "auth/token/lookup-self",
    );
    if (data.ttl === 0) return { again: HOUR };
    const left = data.renewable
      ? (await vault.write<{ auth: { lease_duration: number } }>("auth/token/renew-self", {})).auth
          .lease_duration
      : data.ttl;
    const ending = left < WARN_WITHIN && (!data.renewable || left < data.creation_ttl);
    return {
      again: Math.min(Math.max(left / 3, 1), HOUR),
      ...(ending && {
        warning: `the Vault token from ${login.source} ends in ${left} s and can't be renewed further: use a periodic token or an AppRole`,
      }),
    };
  } finally {
    await vault.close();
  }
}
