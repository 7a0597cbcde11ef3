import type { VaultSettings } from "../../model/environment.js";
import { defaultOperatorPolicy, VAULT_DEFAULTS } from "../../model/vault-defaults.js";
import { DOMAIN, VAULT_ADDRESS } from "../folder.js";

/** What environments/lab.yaml comes to. */
export const LAB_VAULT: VaultSettings = {
  ...VAULT_DEFAULTS,
  address: VAULT_ADDRESS,
  operatorPolicy: defaultOperatorPolicy("lab", DOMAIN),
};
