import type { VaultSettings } from "../../model/environment.js";
import { Connection } from "./connection.js";
import { notVault, RUN_SETUP, VaultError } from "./failure.js";
import { hostMounts, userMounts } from "./layout.js";

/** OpenSSH public keys, `type base64`. In each list the CA that signs comes first. */
export interface CaKeys {
  user: string[];
  host: string[];
}

/** Needs no login and sends none, so a preview may call it. */
export async function readCaKeys(
  settings: VaultSettings,
  env: NodeJS.ProcessEnv = process.env,
): Promise<CaKeys> {
  const vault = await Connection.open(settings, env);
  const read = (mounts: string[]) => Promise.all(mounts.map((mount) => readCaKey(vault, settings, mount)));
  const [user, host] = await Promise.all([read(userMounts(settings)), read(hostMounts(settings))]);
  return { user, host };
}

async function readCaKey(vault: Connection, settings: VaultSettings, mount: string): Promise<string> {
  const answer = await vault.readText(`${mount}/public_key`).catch((error: VaultError) => {
    // To a caller with no token, a mount that does not exist is a denial.
    if (error.failure !== "denied" && error.failure !== "missing") throw error;
    throw new VaultError(
      "missing",
      `Vault at ${settings.address} has no SSH CA at the mount ${mount}.`,
      RUN_SETUP,
    );
  });
  const key = /^(?:ssh|ecdsa)-[\w-]+ [\w+/]+=*/.exec(answer)?.[0];
  if (!key) throw notVault(settings, `${mount}/public_key`);
  return key;
}
