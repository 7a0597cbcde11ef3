import type { VaultSettings } from "./environment.js";

/** What `drover vault setup` makes, and what a cluster uses, unless the environment says otherwise. */
export const VAULT_DEFAULTS: Omit<VaultSettings, "address" | "operatorPolicy"> = {
  userMount: "drover-ssh-user",
  userRole: "drover",
  hostMount: "drover-ssh-host",
  hostRole: "node",
  trustedUserMounts: [],
  trustedHostMounts: [],
  tokenRole: "drover-node",
  signerPolicy: "ssh-signer",
  appRoleMount: "approle",
  userCertSeconds: 30 * 60,
  hostCertSeconds: 365 * 24 * 60 * 60,
  nodeTokenSeconds: 60 * 60,
  timeoutSeconds: 15,
  retries: 3,
};

export const OPERATOR_POLICY_PREFIX = "drover-operator-";

/** Each environment has a policy of its own. The domain is in its name, as many projects call their site "main". */
export function defaultOperatorPolicy(environment: string, domain: string): string {
  return `${OPERATOR_POLICY_PREFIX}${environment.replace(/[^\w-]+/g, "-")}.${domain}`.toLowerCase();
}
