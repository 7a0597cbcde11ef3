// The node's own call to Vault: the real script and curl, against stand-ins for a standby and an active node.
import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import { localNode } from "../support/local-node.js";

/** Gives each answer in turn. A text is the address to redirect to. */
async function standIn(...answers: (number | string)[]) {
  const requests: { token: unknown; body: string }[] = [];
  const server = createServer(async (request, response) => {
    const answer =
      answers[requests.push({ token: request.headers["x-vault-token"], body: await text(request) }) - 1];
    if (answer === "drop") request.socket.destroy();
    else if (typeof answer === "string") response.writeHead(307, { location: answer }).end();
    else
      response
        .writeHead(answer ?? 503)
        .end(answer === 200 ? '{"signed_key":"a certificate\\n"}' : '{"errors":["no"]}');
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => server.close().closeAllConnections());
  return { requests, url: `http://127.0.0.1:${server.address().port}/v1/sign` };
}

async function sign(SIGN_URL: string, PATIENCE_SECONDS = 45) {
  const node = localNode(
    { sshd: "", systemctl: "", sleep: "" },
    { "etc/ssh/drover/host_key.pub": "ssh-ed25519 AAAA" },
  );
  const variables = {
    FQDN: "a.test",
    USER_CAS: "ca",
    TTL: 60,
    TOKEN: "hvs.node",
    NAMESPACE: "",
    VAULT_CA: "",
  };
  await node.host.script("trust", { ...variables, SIGN_URL, PATIENCE_SECONDS });
  return node.read("etc/ssh/drover/host_key-cert.pub");
}

test("a node bears an election, a standby that lags, and a redirect", async () => {
  const active = await standIn(200);
  const standby = await standIn("drop", 503, 412, active.url);
  expect(await sign(standby.url)).toBe("a certificate\n");
  expect(active.requests).toEqual([
    { token: "hvs.node", body: expect.stringContaining('"valid_principals":"a.test"') },
  ]);
});

test.each([403, 500])("status %i is final, as each may cost one of the token's uses", async (status) => {
  const { url, requests } = await standIn(status, 200);
  await expect(sign(url)).rejects.toThrow('Vault did not sign the host key: {"errors":["no"]}');
  expect(requests).toHaveLength(1);
});

test("patience ends, with the cause", async () => {
  await expect(sign((await standIn("drop")).url, 0)).rejects.toThrow(/can't reach Vault.*Empty reply/);
});
