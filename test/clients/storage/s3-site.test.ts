// A stand-in for an S3 store with a private CA, behind a stand-in for a proxy that alone knows its name.
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import http from "node:http";
import https from "node:https";
import { connect } from "node:net";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { openStore } from "../../../src/clients/storage/index.js";
import { scratchWith } from "../../operations/fleet/support.js";

test("S3 is reached through HTTPS_PROXY, and trusted by AWS_CA_BUNDLE", async () => {
  const cwd = scratchWith({});
  const flags =
    "req -x509 -newkey ed25519 -nodes -keyout key -out cert -subj /CN=s3 -addext subjectAltName=DNS:s3.localhost";
  execFileSync("openssl", flags.split(" "), { cwd, stdio: "ignore" });
  const [cert, key] = ["cert", "key"].map((name) => readFileSync(join(cwd, name)));
  const store = https.createServer({ cert, key }, ({ url }, response) => response.end(url));
  const asked: string[] = [];
  const proxy = http.createServer().on("connect", ({ url }, socket) => {
    asked.push(url);
    socket.on("error", () => {}).write("HTTP/1.1 200 OK\r\n\r\n");
    socket.pipe(connect(store.address().port, "127.0.0.1").on("error", () => {})).pipe(socket);
  });
  for (const server of [store, proxy]) {
    await once(server.listen(0, "127.0.0.1"), "listening");
    onTestFinished(() => server.close().closeAllConnections());
  }
  const env = {
    HTTPS_PROXY: `http://127.0.0.1:${proxy.address().port}`,
    NO_PROXY: "other.test",
    AWS_ACCESS_KEY_ID: "dummy",
    AWS_SECRET_ACCESS_KEY: "dummy",
    AWS_EC2_METADATA_DISABLED: "true",
    AWS_MAX_ATTEMPTS: "1",
    AWS_CA_BUNDLE: "",
  };
  for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value);
  onTestFinished(() => void vi.unstubAllEnvs());
  const read = async () => {
    const opened = await openStore("s3://state?endpoint=s3.localhost:1&use_path_style=true&region=eu-west-1");
    return String(await opened.get("a").finally(() => opened.close()));
  };

  await expect(read()).rejects.toThrow("self-signed certificate");
  vi.stubEnv("AWS_CA_BUNDLE", join(cwd, "cert"));
  expect(await read()).toMatch(/^\/state\/a/);
  expect(asked).toEqual(["s3.localhost:1", "s3.localhost:1"]);
});
