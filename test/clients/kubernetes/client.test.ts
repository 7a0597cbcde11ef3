// The node's pipe.sh runs here with no SSH before it, and a plain HTTPS server stands in for the API.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:https";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { gzipSync } from "node:zlib";
import { expect, onTestFinished, test } from "vitest";
import { KubeClient, refusalIn } from "../../../src/clients/kubernetes/client.js";
import { listOf } from "../../../src/clients/kubernetes/reader.js";
import { TunnelRoute } from "../../../src/clients/kubernetes/routes.js";
import { streamOf } from "../../../src/clients/process.js";
import { scratchWith } from "../../operations/fleet/support.js";

const PIPE = join(import.meta.dirname, "../../../src/registration/node/pipe.sh");

function credentials() {
  const cwd = scratchWith({});
  const args =
    "req -x509 -newkey ed25519 -nodes -keyout key -out cert -subj /CN=admin -addext subjectAltName=IP:127.0.0.1";
  execFileSync("openssl", args.split(" "), { cwd, stdio: "ignore" });
  const [cert, key] = ["cert", "key"].map((name) => readFileSync(join(cwd, name), "utf8"));
  return { ca: cert, cert, key };
}

async function open(route = {}) {
  const own = credentials();
  const server = createServer({ ...own, requestCert: true }, async (request, response) => {
    const { method, url, headers } = request;
    if (url === "/silent") return;
    const answer = JSON.stringify({ message: `${method} ${headers["content-type"]} ${await text(request)}` });
    response.writeHead(url === "/taken" ? 409 : 200, { "content-encoding": "gzip" }).end(gzipSync(answer));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address();
  const pipes = [];
  const dial = () => {
    pipes.push(spawn("bash", [PIPE, "127.0.0.1", String(port)]));
    return streamOf(pipes.at(-1));
  };
  const tunnel = new TunnelRoute({ server: "https://127.0.0.1:6443", credentials: own, dial, ...route });
  const client = new KubeClient(tunnel);
  onTestFinished(() => {
    tunnel.destroy();
    server.close().closeAllConnections();
  });
  return { client, server, pipes };
}

test("calls share one connection, and a refusal comes back with its reason", async () => {
  const { client, pipes } = await open();
  expect(await client.call("PATCH", "/", { a: 1 })).toEqual({
    status: 200,
    text: JSON.stringify({ message: 'PATCH application/merge-patch+json {"a":1}' }),
  });
  expect(refusalIn(await client.call("POST", "/taken", {}))).toBe("POST application/json {} (409)");
  expect(pipes).toHaveLength(1);
});

test("a connection that the server closes ends its pipe, and the next call makes another", async () => {
  const { client, server, pipes } = await open();
  await client.call("GET", "/");
  server.closeAllConnections();
  await once(pipes[0], "close");
  await expect.poll(async () => (await client.call("GET", "/")).status).toBe(200);
  expect(pipes).toHaveLength(2);
});

test("silence and a closed port are errors that say so", async () => {
  const { client, server } = await open();
  await expect(client.call("GET", "/silent", undefined, { seconds: 0.5 })).rejects.toThrow(
    "GET /silent within 0.5 s",
  );
  server.close();
  await expect(client.call("GET", "/")).rejects.toThrow("Connection refused");
});

test("a server of another CA, or of another address, is not spoken to", async () => {
  for (const route of [{ credentials: credentials() }, { server: "https://127.0.0.2:6443" }]) {
    const { client } = await open(route);
    await expect(client.call("GET", "/")).rejects.toThrow(/self-signed|does not match certificate/);
  }
});

test("a connection that the server has closed while it was idle is not used again", async () => {
  const { client, server, pipes } = await open();
  const connected = once(server, "secureConnection");
  await client.call("GET", "/");
  (await connected)[0].end();
  await once(pipes[0], "close");
  await new Promise((resolve) => setTimeout(resolve, 200));
  expect((await client.call("DELETE", "/", undefined, { seconds: 5 })).status).toBe(200);
});

test("a cancelled call ends at once", async () => {
  const { client } = await open();
  const signal = AbortSignal.timeout(100);
  await expect(client.call("GET", "/silent", undefined, { signal })).rejects.toThrow("no answer in time");
});

test("a list is read to its last page", async () => {
  const pages = {
    "/pods?limit=2": { items: [1, 2], metadata: { continue: "a+b" } },
    "/pods?limit=2&continue=a%2Bb": { items: [3], metadata: { continue: "" } },
  };
  expect(await listOf({ get: async (path) => pages[path] }, "/pods?limit=2")).toEqual([1, 2, 3]);
});
