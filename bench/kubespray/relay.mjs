// relay.mjs PORT=ADDRESS...: offers each guest's SSH on a port of the loopback, so that Ansible dials nothing else.
import { connect, createServer } from "node:net";
import { pipeline } from "node:stream";

for (const pair of process.argv.slice(2)) {
  const [port, host] = pair.split("=");
  createServer({ noDelay: true }, (client) => {
    pipeline(client, connect({ host, port: 22, noDelay: true }), client, () => client.destroy());
  }).listen(Number(port), "127.0.0.1");
}
