// Runs in the lab's network, and does what a site's Vault admin would. Prints the operator's token.
import { setupVault } from "../../clients/vault/index.js";
import { VAULT_DEFAULTS } from "../../model/vault-defaults.js";
import { DOMAIN, LabFolder, VAULT_ADDRESS } from "../folder.js";
import { run } from "../shell.js";

const lab = new LabFolder();
await run(["vault", "audit", "enable", "file", `file_path=${lab.auditLog}`]);
await setupVault({ ...VAULT_DEFAULTS, address: VAULT_ADDRESS }, DOMAIN);
const policy = `-policy=${VAULT_DEFAULTS.operatorPolicy}`;
console.log(
  await run(["vault", "token", "create", policy, "-orphan", "-display-name=operator", "-field=token"]),
);
