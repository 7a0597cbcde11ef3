import { generateKeyPairSync, sign } from "node:crypto";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { openVault, setupVault } from "../../../src/clients/vault/index.js";
import { jwtLife, withTokenForJwt } from "../../../src/clients/vault/lifetime.js";
import { describeUnless, missingPrograms } from "../../support/needs.js";
import { startVault, type TestVault } from "./server.js";

const { publicKey, privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });

function jwtWith(claims: object, seconds = 300): string {
  const now = Math.floor(Date.now() / 1000);
  const body = [
    { alg: "RS256" },
    { aud: "vault", iat: now - 900, nbf: now - 900, exp: now + seconds, ...claims },
  ]
    .map((part) => Buffer.from(JSON.stringify(part)).toString("base64url"))
    .join(".");
  return `${body}.${sign("sha256", Buffer.from(body), privateKey).toString("base64url")}`;
}

describeUnless(await missingPrograms("vault"), "a login to a real Vault by JWT", () => {
  let vault: TestVault;
  const job = (seconds?: number) => jwtWith({ sub: "job" }, seconds);
  async function issue(variables: object) {
    const session = await openVault(vault.settings, { ...vault.env, ...variables });
    return session.issueNodeToken("m1.k8s.test").finally(() => session.close());
  }

  beforeAll(async () => {
    vault = await startVault();
    await setupVault(vault.settings, "k8s.test", vault.admin);
    await vault.root.write("sys/auth/jwt", { type: "jwt" });
    await vault.root.write("auth/jwt/config", {
      jwt_validation_pubkeys: publicKey.export({ type: "spki", format: "pem" }),
    });
    await vault.root.write("auth/jwt/role/ci", {
      role_type: "jwt",
      user_claim: "sub",
      bound_audiences: "vault",
      token_policies: vault.settings.operatorPolicy,
    });
  });
  afterAll(() => vault?.stop());

  test("takes it from a variable or a file", async () => {
    const file = join(vault.folder, "jwt");
    writeFileSync(file, `${job()}\r\n`);
    expect(await issue({ VAULT_ROLE: "ci", VAULT_JWT: job() })).toMatch(/^hvs\./);
    expect(await issue({ VAULT_ROLE: "ci", VAULT_JWT_FILE: file, VAULT_AUTH_MOUNT: "auth/jwt/" })).toMatch(
      /^hvs\./,
    );
  });

  test("says what is wrong, and never quotes the JWT", async () => {
    const ended = job(-600);
    const error = await issue({ VAULT_ROLE: "ci", VAULT_JWT: ended }).catch((error) => error);
    expect(error.message).toMatch(
      /The JWT login failed.*expired.*Check VAULT_ROLE and the JWT in VAULT_JWT/s,
    );
    expect(error.message).not.toContain(ended);
    await expect(issue({ VAULT_JWT: job() })).rejects.toThrow("VAULT_JWT: is set without VAULT_ROLE");
    const absent = { VAULT_ROLE: "ci", VAULT_JWT_FILE: join(vault.folder, "absent") };
    await expect(issue(absent)).rejects.toThrow("there is no JWT in");
  });

  test("gives a run one token for a JWT that ends soon, and revokes it afterwards", async () => {
    const env = { ...vault.env, VAULT_ROLE: "ci", VAULT_JWT: job() };
    expect(jwtLife(env)).toBeCloseTo(300, -2);
    const given = await withTokenForJwt(vault.settings, env, async (variables) => {
      expect(await issue({ ...env, VAULT_JWT: job(-600), ...variables })).toMatch(/^hvs\./);
      return variables;
    });
    await expect(issue(given)).rejects.toThrow("has expired");
  });

  test("takes a service account's token, which a stand-in for the API server reviews", async () => {
    const account = { namespace: "ops", serviceaccount: { name: "drover", uid: "1" } };
    const username = "system:serviceaccount:ops:drover";
    const token = jwtWith({ aud: ["vault"], sub: username, "kubernetes.io": account });
    const api = createServer(async (request, response) => {
      const authenticated = JSON.parse(await text(request)).spec.token === token;
      response.end(
        JSON.stringify({ status: { authenticated, audiences: ["vault"], user: { username, uid: "1" } } }),
      );
    }).listen(0, "127.0.0.1");
    onTestFinished(() => void api.close());
    await once(api, "listening");
    await vault.root.write("sys/auth/kubernetes", { type: "kubernetes" });
    await vault.root.write("auth/kubernetes/config", {
      kubernetes_host: `http://127.0.0.1:${api.address().port}`,
      disable_local_ca_jwt: true,
    });
    await vault.root.write("auth/kubernetes/role/operator", {
      bound_service_account_names: "drover",
      bound_service_account_namespaces: "ops",
      audience: "vault",
      token_policies: vault.settings.operatorPolicy,
    });
    const file = join(vault.folder, "token");
    writeFileSync(file, token);
    expect(
      await issue({ VAULT_ROLE: "operator", VAULT_JWT_FILE: file, VAULT_AUTH_MOUNT: "kubernetes" }),
    ).toMatch(/^hvs\./);
  });
});
