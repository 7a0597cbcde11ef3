// The node's real scripts, run by this machine's bash and curl, with their folders moved into a scratch one.
import { once } from "node:events";
import { chmodSync, mkdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { createServer, type RequestListener } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { execa } from "execa";
import { expect, onTestFinished, test } from "vitest";
import type { SshConnection } from "../../src/clients/ssh.js";
import { findOnPath } from "../../src/lab/shell.js";
import { artifacts } from "../../src/operations/artifacts.js";
import { withoutSecrets } from "../../src/operations/inspect.js";
import { planCluster } from "../../src/plan/index.js";
import { Host, redact } from "../../src/registration/host.js";
import { installPrograms } from "../../src/registration/provision.js";
import { mirrorFiles } from "../../src/render/mirrors.js";
import { siteFiles, systemFiles } from "../../src/render/system.js";
import { scratchWith } from "../operations/fleet/support.js";
import { rosterOfFirstRelease } from "../plan/first-release.js";
import { specWith } from "../support/specs.js";

const PASSWORD = `hunter2 "@:%/ü`;
const LOGIN = `me:${encodeURIComponent(PASSWORD)}`;

/** A node whose SSH connection is a stand-in. Its curl is the real one, behind a note of its arguments. */
function localNode() {
  const root = scratchWith({});
  for (const folder of ["bin", "run"]) mkdirSync(join(root, folder));
  const curl = `#!/bin/sh\necho "$@" >>${root}/arguments\nexec ${findOnPath("curl")} "$@"\n`;
  writeFileSync(join(root, "bin/curl"), curl, { mode: 0o755 });
  const run = ([file = "", ...args]: string[], { input = "" }) =>
    execa(file, args, {
      input: input.replace(/\/(etc|run|var|usr\/local)\//g, `${root}$&`),
      env: { PATH: `${root}/bin:/usr/bin:/bin` },
      extendEnv: false,
      reject: false,
    });
  const peer = { name: "prod-w01", fqdn: "prod-w01.test", role: "worker", address: "127.0.0.1" } as const;
  return { root, host: new Host(peer, { run } as unknown as SshConnection) };
}

async function serve(listener: RequestListener): Promise<string> {
  const server = createServer(listener);
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  return `127.0.0.1:${(server.address() as AddressInfo).port}`;
}

test("the login of binariesUrl reaches its server, and neither a message, curl's arguments nor a server it redirects to", async () => {
  const seen: unknown[] = [];
  const store = await serve(({ headers }, response) => {
    seen.push(headers.authorization);
    response.writeHead(404).end();
  });
  const server = await serve(({ headers }, response) => {
    seen.push(headers.authorization);
    response.writeHead(302, { Location: `http://${store.replace("127.0.0.1", "localhost")}/` }).end();
  });
  const { root, host } = localNode();
  const spec = specWith({}, { binariesUrl: `http://${LOGIN}@${server}/k8s` });
  const message = await installPrograms(host, spec, "1.34.99").catch(String);

  const basic = Buffer.from(`me:${PASSWORD}`).toString("base64");
  expect(seen).toEqual([`Basic ${basic}`, undefined]);
  for (const text of [message, readFileSync(join(root, "arguments"), "utf8")]) {
    expect(text).toContain(`http://${server}/k8s/release/v1.34.99/`);
    expect(text).not.toContain("hunter2");
    expect(text).not.toContain(basic);
  }
});

test("only root can read a node's files that hold a login, and files that were more open are mended in place", async () => {
  const url = `http://${LOGIN}@site.example.com`;
  const spec = specWith({}, { proxy: { https: url }, registryMirrors: { "ghcr.io": url } });
  const FILES = [...siteFiles(spec), ...mirrorFiles(spec), ...systemFiles()];
  const { root, host } = localNode();
  const secret = FILES.filter(({ content }) => content.includes("hunter2")).map(({ path }) => root + path);
  const modes = () => secret.map((file) => statSync(file).mode & 0o777);
  await host.script("files", { FILES });
  expect(modes()).toEqual([0o600, 0o600]);

  for (const file of secret) chmodSync(file, 0o644);
  await host.script("files", { FILES });
  expect(modes()).toEqual([0o600, 0o600]);
  expect(statSync(`${root}/etc/systemd/system/kubelet.service`).mode & 0o777).toBe(0o644);
});

test("nodes whose mirror's login is not on record as private are updated, with no restart", () => {
  const env = { registryMirrors: { "ghcr.io": `https://${LOGIN}@site.example.com` } };
  const spec = specWith({}, env);
  const { changes, work } = planCluster(spec, rosterOfFirstRelease(spec, "registryMirrors.readers"));
  expect(changes.map(({ action }) => action)).toEqual(Array(6).fill("update"));
  expect(work.map(({ parts }) => parts)).toEqual(Array(6).fill(["mirrors"]));
});

test("what a node's programs say of a URL is shown without its login", () => {
  expect(redact("curl: (5) Unsupported proxy 'http://me:p@ss@proxy:3128/a@b', see https://x.test/@me")).toBe(
    "curl: (5) Unsupported proxy 'http://[secret]@proxy:3128/a@b', see https://x.test/@me",
  );
});

test("config show and artifacts print no URL's login", async () => {
  const url = "https://me:hunter2'%40hunter2@site.example.com";
  const addons = [{ name: "shop", chart: "shop", repo: url, version: "1.0.0" }];
  const spec = specWith(
    { addons },
    { binariesUrl: url, proxy: { http: url }, registryMirrors: { _default: url } },
  );
  for (const shown of [withoutSecrets(spec), await artifacts(spec)]) {
    expect(JSON.stringify(shown)).toContain("site.example.com");
    expect(JSON.stringify(shown)).not.toContain("hunter2");
  }
});

test("config show hides the other settings that may be secrets", () => {
  const spec = specWith({
    kubelet: { staticPodURLHeader: { Token: ["hunter2"] } },
    kubeProxy: { winkernel: { networkName: "hunter2" } },
    oidc: { issuerUrl: "https://id.example.com", clientId: "hunter2" },
    cloudProvider: { server: "vcenter.example.com", user: "hunter2@vsphere.local", password: "hunter2" },
  });
  expect(JSON.stringify(withoutSecrets(spec))).not.toContain("hunter2");
});

test.each([
  ["vaultAddress", {}, { vaultAddress: `https://${LOGIN}@vault.example.com` }],
  ["issuerUrl", { oidc: { issuerUrl: `https://${LOGIN}@id.example.com`, clientId: "k8s" } }, {}],
])("%s is stored in the clear, so a login in it is refused, and not echoed", (key, cluster, env) => {
  expect(() => specWith(cluster, env)).toThrow(new RegExp(`^(?!.*hunter2).*${key}.*holds a login`, "s"));
});
