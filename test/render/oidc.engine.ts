// A real API server with drover's authentication file. The identity provider is a stand-in on loopback.
import { generateKeyPairSync, sign } from "node:crypto";
import { once } from "node:events";
import { readFileSync, renameSync, writeFileSync } from "node:fs";
import { createServer } from "node:https";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { AuthenticationV1Api, KubeConfig } from "@kubernetes/client-node";
import { execa } from "execa";
import { expect, onTestFinished, test, vi } from "vitest";
import { KUBERNETES_VERSION } from "../../src/lab/supply/recipes.js";
import { apiServerDefaults } from "../../src/render/api-server.js";
import type { NodeFile } from "../../src/render/files.js";
import { scratchWith } from "../operations/fleet/support.js";
import { missingApiServer, startApiServer } from "../operations/watch/api-server.js";
import { describeUnless } from "../support/needs.js";
import { specWith } from "../support/specs.js";

const PATIENCE = { timeout: 120_000, interval: 500 };

async function startIssuer(cwd: string) {
  const request = "req -x509 -newkey rsa:2048 -nodes -subj /CN=issuer -addext subjectAltName=IP:127.0.0.1";
  await execa("openssl", [...request.split(" "), "-keyout", "key", "-out", "cert"], { cwd });
  const [key, cert] = ["key", "cert"].map((name) => readFileSync(join(cwd, name), "utf8"));
  const { publicKey, privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });
  const server = createServer({ key, cert }, (_, response) => {
    const keys = [publicKey.export({ format: "jwk" })];
    response.end(JSON.stringify({ issuer: issuerUrl, jwks_uri: `${issuerUrl}/keys`, keys }));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  const issuerUrl = `https://127.0.0.1:${(server.address() as AddressInfo).port}`;
  function token(claims: object): string {
    const parts = [{ alg: "RS256" }, { iss: issuerUrl, aud: "k8s", exp: 2 ** 32, ...claims }];
    const body = parts.map((part) => Buffer.from(JSON.stringify(part)).toString("base64url")).join(".");
    return `${body}.${sign("sha256", Buffer.from(body), privateKey).toString("base64url")}`;
  }
  return { oidc: { issuerUrl, clientId: "k8s", caCertificate: cert }, token };
}

describeUnless(await missingApiServer(), "logins through an identity provider", () => {
  test("a running API server takes up the rules, and then refuses the names that Kubernetes gives rights to", async () => {
    const folder = scratchWith({});
    const issuer = await startIssuer(folder);
    const oidc = { ...issuer.oidc, usernameClaim: "email", groupsClaim: "groups" };
    const { files, restartFiles } = apiServerDefaults(specWith({ oidc }), KUBERNETES_VERSION);
    const file = join(folder, "authentication.json");
    const put = (from: NodeFile[]): void => {
      writeFileSync(
        `${file}.new`,
        from.find(({ path }) => path.endsWith("/authentication.json"))?.content ?? "",
      );
      renameSync(`${file}.new`, file);
    };
    put(restartFiles);
    const { config } = await startApiServer([`--authentication-config=${file}`]);
    /** The groups that the login has, or the status of its refusal. */
    const logIn = (email: string, groups?: string[]) => {
      const own = new KubeConfig();
      own.loadFromClusterAndUser(config.clusters[0], {
        name: "user",
        token: issuer.token({ email, groups }),
      });
      return own
        .makeApiClient(AuthenticationV1Api)
        .createSelfSubjectReview({ body: {} })
        .then(
          ({ status }) => status?.userInfo?.groups,
          ({ code }) => code,
        );
    };
    const asSuperuser = () => logIn("user@example.com", ["team", "system:masters"]);
    await vi.waitFor(async () => expect(await asSuperuser()).toContain("system:masters"), PATIENCE);

    put(files);
    await vi.waitFor(async () => expect(await asSuperuser()).toBe(401), PATIENCE);
    expect(await logIn("user@example.com", ["kubeadm:cluster-admins"])).toBe(401);
    expect(await logIn("system:kube-controller-manager")).toBe(401);
    expect(await logIn("user@example.com", ["team"])).toEqual(["team", "system:authenticated"]);
    expect(await logIn("user@example.com")).toEqual(["system:authenticated"]);
  });
});
