// A real Vault in dev mode, over TLS on loopback.
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { execa } from "execa";
import { vi } from "vitest";
import { Connection } from "../../../src/clients/vault/connection.js";
import { ensurePrograms } from "../../../src/lab/programs.js";
import type { VaultSettings } from "../../../src/model/environment.js";
import { VAULT_DEFAULTS } from "../../../src/model/vault-defaults.js";
import { freePorts } from "../ports.js";

export const ROOT_TOKEN = "root-token-of-the-test";
export type TestVault = Awaited<ReturnType<typeof startVault>>;

export async function startVault() {
  const folder = mkdtempSync(join(tmpdir(), "drover-vault-"));
  const [port] = await freePorts(1);
  const settings: VaultSettings = {
    ...VAULT_DEFAULTS,
    operatorPolicy: "drover-operator",
    address: `https://127.0.0.1:${port}`,
    retries: 0,
  };
  const env = {
    PATH: `${await ensurePrograms(["vault"])}:${process.env.PATH}`,
    HOME: folder,
    VAULT_CACERT: join(folder, "vault-ca.pem"),
    AWS_EC2_METADATA_DISABLED: "true",
  };
  const flags = [`-dev-root-token-id=${ROOT_TOKEN}`, `-dev-listen-address=127.0.0.1:${port}`];
  const server = execa(
    "vault",
    ["server", "-dev-tls", `-dev-tls-cert-dir=${folder}`, "-dev-no-store-token", ...flags],
    {
      env,
      extendEnv: false,
      reject: false,
      stdio: "ignore",
    },
  );

  /** Raw API access with any token. */
  async function as(token: string) {
    const connection = await Connection.open(settings, env);
    connection.useToken(token);
    return connection;
  }
  await vi.waitFor(async () => (await as(ROOT_TOKEN)).read("secret/config"), {
    timeout: 50_000,
    interval: 200,
  });
  const root = await as(ROOT_TOKEN);

  await execa("ssh-keygen", ["-q", "-t", "ed25519", "-N", "", "-f", join(folder, "key")]);
  return {
    folder,
    settings,
    env,
    as,
    root,
    admin: { token: ROOT_TOKEN, env },
    publicKey: readFileSync(join(folder, "key.pub"), "utf8"),
    async token(fields: object = {}) {
      const request = { policies: [settings.operatorPolicy], no_default_policy: true, ...fields };
      return (await root.write<{ auth: { client_token: string } }>("auth/token/create", request)).auth
        .client_token;
    },
    async stop() {
      server.kill("SIGKILL");
      await server;
      rmSync(folder, { recursive: true, force: true });
    },
  };
}

/** A certificate as OpenSSH reads it. */
export async function describeCertificate(certificate: string) {
  const { stdout } = await execa("ssh-keygen", ["-L", "-f", "-"], { input: certificate, env: { TZ: "UTC" } });
  const [, from = "", to = ""] = /Valid: from (\S+) to (\S+)/.exec(stdout) ?? [];
  return {
    text: stdout,
    principals: /Principals:([\s\S]*?)Critical/.exec(stdout)?.[1]?.trim().split(/\s+/),
    ca: /Signing CA: \S+ (\S+)/.exec(stdout)?.[1],
    minutes: Math.floor((Date.parse(`${to}Z`) - Date.parse(`${from}Z`)) / 60_000),
  };
}

export async function fingerprint(publicKey = "") {
  return (await execa("ssh-keygen", ["-l", "-f", "-"], { input: publicKey })).stdout.split(" ")[1];
}
