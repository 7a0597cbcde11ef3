export { type CaKeys, readCaKeys } from "./ca-keys.js";
export { VaultError, type VaultFailure } from "./failure.js";
export { openVault, type UserKeyRequest, type VaultSession } from "./session.js";
export { type SetupOptions, type SetupStep, setupVault } from "./setup.js";
export { renderSetupScript } from "./setup-script.js";
export { vaultCaCertificate, vaultNamespace } from "./variables.js";
