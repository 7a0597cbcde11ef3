import { readFileSync } from "node:fs";
import { quote } from "shlex";
import type { KeyType, VaultSettings } from "../../model/environment.js";
import type { JsonObject } from "../../model/spec.js";
import { OPERATOR_POLICY_PREFIX } from "../../model/vault-defaults.js";
import {
  aliasPattern,
  CA_KEY_TYPES,
  checkedName,
  policies,
  signingRoles,
  TOKEN_ROLE_FIELDS,
  tokenRolePath,
} from "./layout.js";
import { guardedPaths, KEEP_APART } from "./neighbours.js";
import { vaultNamespace } from "./variables.js";

/** Stands for the token method's accessor, which only the running script can read. */
const ACCESSOR = "@accessor@";

/** A shell script that does what `setupVault` does, for an admin to read and run. Needs no Vault. */
export function renderSetupScript(
  settings: VaultSettings,
  domain: string,
  env: NodeJS.ProcessEnv = process.env,
  keyType: KeyType = "ed25519",
): string {
  const namespace = vaultNamespace(settings, env);
  const variables = [
    `export VAULT_ADDR=${quote(settings.address)}`,
    ...(namespace ? [`export VAULT_NAMESPACE=${quote(namespace)}`] : []),
    "accessor=$(vault read -field=accessor sys/auth/token)",
  ];
  const paths = guardedPaths(settings);
  const own = [settings.operatorPolicy.toLowerCase(), checkedName(domain)];
  const checks =
    paths.length > 0 ? [[command(["apart", OPERATOR_POLICY_PREFIX, ...own, KEEP_APART, ...paths])]] : [];
  const roles = signingRoles(settings, ACCESSOR).map(({ mount, name, seconds, mark, fields }) => [
    command(["ssh_ca", mount, seconds, CA_KEY_TYPES[keyType]]),
    command(["ssh_role", `${mount}/roles/${name}`, seconds, mark, String(fields[mark])], fields),
  ]);
  const rules = policies(settings, domain).map(({ name, rules }) => [
    `${command(["policy", name])} <<'RULES'`,
    ...rules,
    "RULES",
  ]);
  const tokenRole = command(
    [
      "token_role",
      tokenRolePath(settings),
      settings.nodeTokenSeconds,
      settings.signerPolicy,
      aliasPattern(domain),
    ],
    TOKEN_ROLE_FIELDS,
  );
  const functions = readFileSync(new URL("./setup.sh", import.meta.url), "utf8");
  const blocks = [variables, ...checks, ...roles, ...rules, [tokenRole]].map(
    (lines) => `${lines.join("\n")}\n`,
  );
  return [functions, ...blocks].join("\n");
}

function command(words: (string | number)[], input?: JsonObject): string {
  const line = words.map((word) => quote(String(word)).replace(ACCESSOR, `'"$accessor"'`)).join(" ");
  if (!input) return line;
  // The shell expands this text, so it holds drover's own constants alone.
  return `${line} <<JSON\n${JSON.stringify(input, null, 2).replace(ACCESSOR, "$accessor")}\nJSON`;
}
