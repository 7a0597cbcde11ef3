import type { VaultSettings } from "../../model/environment.js";
import type { Problem } from "../../model/errors.js";
import { checkedName, nodeTokenPath, userSignPath } from "./layout.js";
import { LoggedIn, type TokenAnswer } from "./login.js";
import { checkRights, rightsRemedy } from "./rights.js";
import { findLogin } from "./variables.js";

export interface UserKeyRequest {
  /** In OpenSSH's format. */
  publicKey: string;
  /** `<cluster>.<domain>`. */
  principal: string;
  /** What sshd logs when the certificate is used. */
  keyId: string;
}

export interface VaultSession {
  /** The content of a `-cert.pub` file, valid for `userCertSeconds`. */
  signUserKey(request: UserKeyRequest): Promise<string>;
  /** A token with which a node can have a host key signed for this name, in lower case, and no other. */
  issueNodeToken(fqdn: string): Promise<string>;
  /**
   * Lists what would stop an `up`, and issues nothing. With `domain`, it also checks that Vault is set up for that
   * domain.
   */
  checkRights(domain?: string): Promise<Problem[]>;
  /** Revokes a token that it has made. Node tokens are orphans, and outlive it. It never throws. */
  close(): Promise<void>;
}

export async function openVault(
  settings: VaultSettings,
  env: NodeJS.ProcessEnv = process.env,
): Promise<VaultSession> {
  const vault = await LoggedIn.open(settings, findLogin(env), env, rightsRemedy(settings));
  return {
    async signUserKey({ publicKey, principal, keyId }) {
      const { data } = await vault.write<{ data: { signed_key: string } }>(userSignPath(settings), {
        public_key: publicKey,
        cert_type: "user",
        valid_principals: checkedName(principal),
        key_id: keyId,
        ttl: `${settings.userCertSeconds}s`,
      });
      return data.signed_key;
    },

    async issueNodeToken(fqdn) {
      const name = checkedName(fqdn);
      const { auth } = await vault.write<TokenAnswer>(nodeTokenPath(settings), {
        entity_alias: name,
        display_name: name,
        policies: [settings.signerPolicy],
        no_default_policy: true,
        ttl: `${settings.nodeTokenSeconds}s`,
      });
      return auth.client_token;
    },

    checkRights: (domain) => checkRights(vault, settings, domain),
    close: () => vault.close(),
  };
}
