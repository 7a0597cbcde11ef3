// Faults that a real Vault can't be made to show on demand, from a stand-in HTTP server.
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createServer, type IncomingMessage } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { rootCertificates } from "node:tls";
import { inspect } from "node:util";
import { afterEach, expect, onTestFinished, test, vi } from "vitest";
import { outlastingElection } from "../../../src/clients/vault/connection.js";
import { openVault, readCaKeys, vaultCaCertificate } from "../../../src/clients/vault/index.js";
import { VAULT_DEFAULTS } from "../../../src/model/vault-defaults.js";
import { freePorts } from "../ports.js";

const TOKEN = "hvs.the-operators-token";

/** Gives each answer in turn, and the last one from then on. */
async function standIn(answers: (number | "drop" | "hang" | "key" | "page" | URL)[], overrides = {}) {
  const requests: IncomingMessage[] = [];
  const server = createServer((request, response) => {
    const answer = answers[requests.push(request) - 1] ?? answers.at(-1);
    if (answer instanceof URL) response.writeHead(307, { location: `${answer.origin}${request.url}` }).end();
    else if (answer === "drop") request.socket.destroy();
    else if (answer === "key") response.end("ssh-ed25519 AAAA comment\n");
    else if (answer === "page") response.end("<html>Sign in</html>");
    else if (answer === 200) response.end(JSON.stringify({ auth: { client_token: "issued" } }));
    else if (answer !== "hang")
      response.writeHead(Number(answer)).end(`you sent ${request.headers["x-vault-token"]}`);
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => server.close().closeAllConnections());
  const settings = { ...VAULT_DEFAULTS, address: `http://127.0.0.1:${server.address().port}`, ...overrides };
  const issue = async (env = {}) =>
    (await openVault(settings, { VAULT_TOKEN: TOKEN, ...env })).issueNodeToken("a.test");
  return { requests, settings, issue };
}

afterEach(() => vi.unstubAllEnvs());

test("rate limits, server errors and dropped connections are retried", async () => {
  const { issue, requests } = await standIn([429, 502, "drop", 200]);
  expect(await issue()).toBe("issued");
  expect(requests).toHaveLength(4);
});

test("retries are bounded, and the error never holds the token", async () => {
  const { issue, requests } = await standIn([500], { retries: 1 });
  const error = await issue().catch((thrown) => thrown);
  expect(requests).toHaveLength(2);
  expect(error.message).toContain("status 500: you sent [secret]");
  expect(inspect(error, { depth: 9 })).not.toContain(TOKEN);
});

test("a standby's redirect is followed, with the token and the request", async () => {
  const active = await standIn([200]);
  const { issue } = await standIn([new URL(active.settings.address)]);
  expect(await issue()).toBe("issued");
  expect(active.requests).toMatchObject([{ method: "POST", headers: { "x-vault-token": TOKEN } }]);
  expect(Number(active.requests[0]?.headers["content-length"])).toBeGreaterThan(0);
});

/** Lets `work` run on a clock that skips every pause, and gives the seconds that have passed on it. */
async function secondsOf(work: () => Promise<unknown>) {
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout", "Date"] });
  onTestFinished(() => vi.useRealTimers());
  const start = Date.now();
  let isOver = false;
  const ended = work().finally(() => (isOver = true));
  ended.catch(() => {});
  while (!isOver) {
    await new Promise(setImmediate);
    vi.advanceTimersToNextTimer();
  }
  await ended;
  return (Date.now() - start) / 1000;
}

test.for([503, 412, "a redirect to a dead node"])("an election of 30 s is borne: %s", async (kind) => {
  const answer = typeof kind === "number" ? kind : new URL(`http://127.0.0.1:${(await freePorts(1))[0]}`);
  const { issue } = await standIn([...Array(8).fill(answer), 200], { timeoutSeconds: 0 });
  expect(await secondsOf(issue)).toBeGreaterThan(30);
});

test("a run's steps also outlast an election in which nothing answers, unless retries are off", async () => {
  const { settings } = await standIn([...Array(8).fill("drop"), 200], { timeoutSeconds: 0 });
  const vault = await openVault(outlastingElection(settings), { VAULT_TOKEN: TOKEN });
  expect(await secondsOf(() => vault.issueNodeToken("a.test"))).toBeGreaterThan(30);
  expect(outlastingElection({ ...settings, retries: 0 }).retries).toBe(0);
});

test("a refusal is not retried", async () => {
  const { issue, requests } = await standIn([400, 200]);
  await expect(issue()).rejects.toMatchObject({ failure: "refused" });
  expect(requests).toHaveLength(1);
});

test("a Vault that never answers times out", async () => {
  const { issue } = await standIn(["hang"], { timeoutSeconds: 0.2, retries: 1 });
  await expect(issue()).rejects.toThrow("did not answer within 0.2 s");
});

test("a closed port is reported with the address", async () => {
  const address = `http://127.0.0.1:${(await freePorts(1))[0]}`;
  await expect(readCaKeys({ ...VAULT_DEFAULTS, address, retries: 0 }, {})).rejects.toThrow(
    `${address} can't be reached`,
  );
});

test("the settings' namespace comes before VAULT_NAMESPACE", async () => {
  for (const [namespace, sent] of [
    ["team", "team"],
    [undefined, "variable"],
  ]) {
    const { issue, requests } = await standIn([200], { namespace });
    await issue({ VAULT_NAMESPACE: "variable" });
    expect(requests[0]?.headers["x-vault-namespace"]).toBe(sent);
  }
});

test("reading CA keys sends no token and logs nobody in", async () => {
  vi.stubEnv("VAULT_TOKEN", TOKEN);
  vi.stubEnv("VAULT_ROLE_ID", "role");
  vi.stubEnv("VAULT_PREFIX", "/stray");
  const { settings, requests } = await standIn(["key"]);
  expect(await readCaKeys(settings)).toEqual({ user: ["ssh-ed25519 AAAA"], host: ["ssh-ed25519 AAAA"] });
  expect(requests.map(({ method, url, headers }) => [method, url, headers["x-vault-token"]]).sort()).toEqual([
    ["GET", "/v1/drover-ssh-host/public_key", undefined],
    ["GET", "/v1/drover-ssh-user/public_key", undefined],
  ]);
});

test("a login page is not taken for Vault's answer", async () => {
  const { settings, issue } = await standIn(["page"]);
  await expect(readCaKeys(settings, {})).rejects.toThrow(/vaultAddress/);
  await expect(issue()).rejects.toThrow(/vaultAddress/);
});

test("VAULT_CACERT yields its certificates alone, and a file without one is refused", () => {
  const folder = mkdtempSync(join(tmpdir(), "drover-ca-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const env = { VAULT_CACERT: join(folder, "ca.pem") };
  expect(vaultCaCertificate({})).toBeUndefined();
  expect(() => vaultCaCertificate(env)).toThrow(/VAULT_CACERT: can't read/);
  writeFileSync(env.VAULT_CACERT, "a key");
  expect(() => vaultCaCertificate(env)).toThrow(/no PEM certificate/);
  writeFileSync(env.VAULT_CACERT, `a key\n${rootCertificates[0]}`);
  expect(vaultCaCertificate(env)).toBe(`${rootCertificates[0]}\n`);
});
