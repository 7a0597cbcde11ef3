import type { VaultSettings } from "../../model/environment.js";
import { Connection, type Requester } from "./connection.js";
import { RUN_SETUP, VaultError } from "./failure.js";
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

async function readCaKey(vault: Requester, { address }: VaultSettings, mount: string): Promise<string> {
  const answer = await vault.read<unknown>(`${mount}/public_key`).catch((error: VaultError) => {
    // To a caller with no token, a mount that does not exist is a denial.
    if (error.failure !== "denied" && error.failure !== "missing") throw error;
    throw new VaultError("missing", `Vault at ${address} has no SSH CA at the mount ${mount}.`, RUN_SETUP);
  });
  const key = typeof answer === "string" && /^(?:ssh|ecdsa)-[\w-]+ [\w+/]+=*/.exec(answer)?.[0];
  if (key) return key;
  throw new VaultError(
    "refused",
    `${address} answered ${mount}/public_key with something that is not an SSH key.`,
    "Check that vaultAddress is Vault's API and not a login page in front of it.",
  );
}
