import { readFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import type { VaultSettings } from "../../model/environment.js";
import { InputError, messageOf } from "../../model/errors.js";

/** `source` names where a login came from, for messages. */
export type VaultLogin = { source: string } & ({ token: string } | AppRoleLogin | JwtLogin);

interface AppRoleLogin {
  roleId: string;
  secretId?: string;
}

/** Vault's JWT and Kubernetes methods take the same request. */
interface JwtLogin {
  mount: string;
  role: string;
  /** A file is read at each login, because its writer renews the token in it. */
  readJwt(): string;
}

const SERVICE_ACCOUNT_TOKEN = "/var/run/secrets/kubernetes.io/serviceaccount/token";

function refuse(key: string, message: string, remedy: string): never {
  throw new InputError([{ key, message, remedy }]);
}

function jwtLogin(env: NodeJS.ProcessEnv): VaultLogin | undefined {
  const [role, jwt, named] = [env.VAULT_ROLE, env.VAULT_JWT, env.VAULT_JWT_FILE].map((value) =>
    value?.trim(),
  );
  if (!role && (jwt || named))
    refuse(jwt ? "VAULT_JWT" : "VAULT_JWT_FILE", "is set without VAULT_ROLE", "Name the role to log in as.");
  if (!role) return undefined;
  const mount =
    env.VAULT_AUTH_MOUNT?.trim().replace(/^(\/?auth)?\/|\/$/g, "") || (jwt || named ? "jwt" : "kubernetes");
  if (!/^\w[\w.-]*(\/\w[\w.-]*)*$/.test(mount))
    refuse("VAULT_AUTH_MOUNT", "is not a path in Vault", "Write it as in `vault auth list`, such as jwt.");
  const file = named || SERVICE_ACCOUNT_TOKEN;
  const readJwt = (): string =>
    jwt ||
    readTokenFile(file) ||
    refuse(
      "VAULT_ROLE",
      `there is no JWT in ${file}`,
      "Set VAULT_JWT or VAULT_JWT_FILE, or run in a pod with a service account.",
    );
  return { source: `the JWT in ${jwt ? "VAULT_JWT" : file}`, mount, role, readJwt };
}

/** The PEM that VAULT_CACERT names. Without it the system's roots are used. */
export function vaultCaCertificate(env: NodeJS.ProcessEnv = process.env): string | undefined {
  const file = env.VAULT_CACERT;
  if (!file) return undefined;
  const remedy = "Point it at the PEM file of the CA behind Vault's TLS certificate.";
  let text: string;
  try {
    text = readFileSync(file, "utf8");
  } catch (error) {
    refuse("VAULT_CACERT", `can't read ${file}: ${messageOf(error)}`, remedy);
  }
  // The result is handed to nodes, so a private key in the same file must stay behind.
  const certificates = text.match(/-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g);
  if (!certificates) refuse("VAULT_CACERT", `${file} holds no PEM certificate`, remedy);
  return `${certificates.join("\n")}\n`;
}

export function vaultNamespace(
  settings: Pick<VaultSettings, "namespace">,
  env: NodeJS.ProcessEnv = process.env,
): string | undefined {
  return settings.namespace || env.VAULT_NAMESPACE || undefined;
}

/** Variables come before the file, which is often left over from an earlier `vault login`. */
export function findLogin(env: NodeJS.ProcessEnv): VaultLogin {
  const token = env.VAULT_TOKEN?.trim();
  if (token) return tokenLogin(token, "VAULT_TOKEN");
  const roleId = env.VAULT_ROLE_ID?.trim();
  const secretId = env.VAULT_SECRET_ID?.trim() || undefined;
  if (roleId) return { source: "the AppRole of VAULT_ROLE_ID", roleId, secretId };
  if (secretId) {
    throw new InputError([
      {
        key: "VAULT_SECRET_ID",
        message: "is set without VAULT_ROLE_ID",
        remedy: "Set both to log in by AppRole.",
      },
    ]);
  }
  const byJwt = jwtLogin(env);
  if (byJwt) return byJwt;
  const stored = readTokenFile(join(env.HOME || homedir(), ".vault-token"));
  if (stored) return tokenLogin(stored, "~/.vault-token");
  throw new InputError([
    {
      message: "There is no Vault login.",
      remedy:
        "Run `vault login`, or set VAULT_TOKEN, or set VAULT_ROLE_ID and VAULT_SECRET_ID. A JWT or a pod logs in with VAULT_ROLE.",
    },
  ]);
}

export function tokenLogin(token: string, source: string): VaultLogin {
  if (/^[!-~]+$/.test(token)) return { source, token };
  throw new InputError([
    {
      key: source,
      message: "has characters that no Vault token has",
      remedy: "It must hold the token alone.",
    },
  ]);
}

function readTokenFile(file: string): string | undefined {
  try {
    return readFileSync(file, "utf8").trim();
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "ENOENT") return undefined;
    throw new InputError([
      { file, message: messageOf(error), remedy: "Make it readable, or set VAULT_TOKEN." },
    ]);
  }
}
