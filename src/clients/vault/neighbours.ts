// Environments may share CAs, because each one's operator policy covers only the names under its own domain.
import type { VaultSettings } from "../../model/environment.js";
import { InputError } from "../../model/errors.js";
import { OPERATOR_POLICY_PREFIX } from "../../model/vault-defaults.js";
import type { Requester } from "./connection.js";
import { checkedName, nodeTokenPath, userMounts, userSignPath } from "./layout.js";

const LIMITED_RULE = /^path "([^"]+)" .* allowed_parameters = \{ "\w+" = \["\*(\.[^"]+)"\]/gm;

export const KEEP_APART =
  "Give this environment its own vault.userMount, hostMount, tokenRole and signerPolicy, or a domain " +
  "outside the other's. If the same people run both, set vault.operatorPolicy to the other's.";

/**
 * The paths at which no other environment's domain may overlap this one's. There are none if the site names its own
 * policy.
 */
export function guardedPaths(settings: VaultSettings): string[] {
  if (!settings.operatorPolicy.startsWith(OPERATOR_POLICY_PREFIX)) return [];
  return [...userMounts(settings).map((mount) => userSignPath(settings, mount)), nodeTokenPath(settings)];
}

/** Refuses a setup after which the operators of one environment could sign for the names of another. */
export async function refuseOverlap(
  vault: Requester,
  settings: VaultSettings,
  domain: string,
): Promise<void> {
  const paths = guardedPaths(settings);
  if (paths.length === 0) return;
  const own = `.${checkedName(domain)}`;
  const { data } = await vault.read<{ data: { keys: string[] } }>("sys/policies/acl?list=true");
  const neighbours = data.keys.filter(
    (name) => name.startsWith(OPERATOR_POLICY_PREFIX) && name !== settings.operatorPolicy.toLowerCase(),
  );
  for (const name of neighbours) {
    const { data } = await vault.read<{ data: { policy: string } }>(`sys/policies/acl/${name}`);
    for (const [, path = "", other = ""] of data.policy.matchAll(LIMITED_RULE)) {
      if (!paths.includes(path) || !(own.endsWith(other) || other.endsWith(own))) continue;
      const message = `The policy ${name} has *${other} at ${path}, which overlaps this environment's *${own}.`;
      throw new InputError([{ message, remedy: KEEP_APART }]);
    }
  }
}
