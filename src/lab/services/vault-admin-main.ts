// Runs in the lab's network, and does what a site's Vault admin would. Prints the operator's token.
import { setupVault } from "../../clients/vault/index.js";
import { DOMAIN, LabFolder } from "../folder.js";
import { run } from "../shell.js";
import { LAB_VAULT } from "./vault-settings.js";

const lab = new LabFolder();
await run(["vault", "audit", "enable", "file", `file_path=${lab.auditLog}`]);
await setupVault(LAB_VAULT, DOMAIN);
const policy = `-policy=${LAB_VAULT.operatorPolicy}`;
console.log(
  await run(["vault", "token", "create", policy, "-orphan", "-display-name=operator", "-field=token"]),
);
