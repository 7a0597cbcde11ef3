import type { VaultSettings } from "./environment.js";

/** What `drover vault setup` makes, and what a cluster uses, unless the environment says otherwise. */
export const VAULT_DEFAULTS: Omit<VaultSettings, "address"> = {
  userMount: "drover-ssh-user",
  userRole: "drover",
  hostMount: "drover-ssh-host",
  hostRole: "node",
  trustedUserMounts: [],
  trustedHostMounts: [],
  tokenRole: "drover-node",
  signerPolicy: "ssh-signer",
  operatorPolicy: "drover-operator",
  appRoleMount: "approle",
  userCertSeconds: 30 * 60,
  hostCertSeconds: 365 * 24 * 60 * 60,
  nodeTokenSeconds: 60 * 60,
  timeoutSeconds: 15,
  retries: 3,
};
