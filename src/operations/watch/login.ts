import { tokenLife } from "../../clients/vault/lifetime.js";
import type { VaultSettings } from "../../model/environment.js";

const HOUR = 3600;
const WARN_WITHIN = 72 * HOUR;

/**
 * Renews this process's Vault token. Returns the seconds until it should be renewed again, and a warning if
 * it is coming to an end all the same. An AppRole is only tried.
 */
export async function renewLogin(
  settings: VaultSettings,
  env = process.env,
): Promise<{ again: number; warning?: string }> {
  const life = await tokenLife(settings, { renew: true }, env);
  if (!life) return { again: HOUR };
  const { source, left, atMost } = life;
  return {
    again: Math.min(Math.max(left / 3, 1), HOUR),
    ...(atMost < WARN_WITHIN && {
      warning: `the Vault token from ${source} ends in ${atMost} s and can't be renewed further: use a periodic token or an AppRole`,
    }),
  };
}
