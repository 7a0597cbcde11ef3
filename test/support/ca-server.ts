import { createHash } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";

/** The public key that the stand-in serves for an SSH mount. */
export function caKey(mount: string): string {
  const header = Buffer.from("\0\0\0\x0bssh-ed25519\0\0\0\x20", "latin1");
  const blob = Buffer.concat([header, createHash("sha256").update(mount).digest()]);
  return `ssh-ed25519 ${blob.toString("base64")}`;
}

/** A stand-in for the one part of Vault that the program itself reads: each mount's public key. */
export async function startCaServer() {
  const requests: string[] = [];
  const server = createServer(({ method, url = "" }, response) => {
    requests.push(`${method} ${url}`);
    const mount = /^\/v1\/(.+)\/public_key$/.exec(url)?.[1];
    if (mount && method === "GET") response.end(`${caKey(mount)}\n`);
    else response.writeHead(403).end('{"errors":["permission denied"]}');
  });
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  return {
    address: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    requests,
    stop() {
      server.close();
      server.closeAllConnections();
    },
  };
}
