import { once } from "node:events";
import { chmodSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, onTestFinished, test } from "vitest";
import { KubeClient } from "../../../src/clients/kubernetes/client.js";
import { openKubeconfig } from "../../../src/clients/kubernetes/kubeconfig.js";
import { drover } from "../cli.js";

const HOME = mkdtempSync(join(tmpdir(), "drover-kubeconfig-"));
afterAll(() => rmSync(HOME, { recursive: true }));

function file(name: string, content: object | string) {
  writeFileSync(join(HOME, name), typeof content === "string" ? content : JSON.stringify(content));
  return join(HOME, name);
}
const cluster = (name: string, port: number) => ({ name, cluster: { server: `https://127.0.0.1:${port}` } });
const kubeconfig = file("first", {
  "current-context": "good",
  contexts: [
    { name: "good", context: { cluster: "a", user: "me" } },
    { name: "broken", context: { cluster: "gone", user: "nobody" } },
  ],
  clusters: [cluster("a", 1)],
  users: [{ name: "me", user: { token: "t" } }],
});

test("the files of KUBECONFIG are merged, and the first to have a name wins", async () => {
  const second = file("second", { "current-context": "other", clusters: [cluster("a", 2), cluster("b", 3)] });
  const env = { KUBECONFIG: [join(HOME, "absent"), kubeconfig, second].join(":") };
  expect((await openKubeconfig({}, env)).server).toBe("https://127.0.0.1:1");
  expect((await openKubeconfig({ cluster: "b" }, env)).server).toBe("https://127.0.0.1:3");
});

test.each([
  [{ context: "prod" }, /no context "prod"\n.*--context: good, broken/],
  [{ context: "broken" }, /no cluster "gone"[\s\S]*no user "nobody"/],
  [{ user: "you" }, /no user "you"\n.*--user: me/],
])("%j is refused, with the names that exist", async (choice, message) => {
  await expect(openKubeconfig({ kubeconfig, ...choice })).rejects.toThrow(message);
});

test("with no kubeconfig, no server is guessed", async () => {
  await expect(openKubeconfig({}, { HOME })).rejects.toThrow(/no kubeconfig at .*\.kube\/config/);
});

test("a broken file is named and not quoted", async () => {
  const broken = file("broken", "users:\n- token: secret\n bad: [");
  await expect(openKubeconfig({ kubeconfig: broken })).rejects.toThrow(
    /^(?![\s\S]*secret).*broken: is not a kubeconfig/,
  );
});

/** A kubeconfig for a stand-in server that answers with the request's headers. */
async function configFor(user?: object) {
  const server = createServer(({ headersDistinct }, response) =>
    response.end(JSON.stringify(headersDistinct)),
  );
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  const extensions = [{ name: "client.authentication.k8s.io/exec", extension: { audience: "shop" } }];
  return file("own", {
    "current-context": "c",
    contexts: [{ name: "c", context: { cluster: "c", user: user && "u" } }],
    clusters: [
      { name: "c", cluster: { server: `127.0.0.1:${server.address().port}`, extensions } },
      { name: "unfinished" },
    ],
    users: [{ name: "u", user }],
  });
}

async function headersWith(user?: object) {
  const KUBECONFIG = `${file("empty", "")}:${await configFor(user)}`;
  return new KubeClient(await openKubeconfig({}, { KUBECONFIG })).get("/");
}

function plugin(script: string, more = {}) {
  chmodSync(file("login", `#!/bin/sh\n${script}\n`), 0o755);
  return { exec: { apiVersion: "client.authentication.k8s.io/v1", command: "./login", args: null, ...more } };
}

test("a login plugin is found beside the file, and is told of the cluster", async () => {
  const script = `echo "{\\"status\\": {\\"token\\": \\"$(printf %s "$KUBERNETES_EXEC_INFO" | base64 -w0)\\"}}"`;
  const { authorization } = await headersWith(plugin(script, { provideClusterInfo: true }));
  expect(JSON.parse(atob(authorization[0].replace("Bearer ", "")))).toEqual({
    apiVersion: "client.authentication.k8s.io/v1",
    kind: "ExecCredential",
    spec: {
      interactive: false,
      cluster: { server: expect.stringContaining("127.0.0.1"), config: { audience: "shop" } },
    },
  });
});

test("a login plugin's prompt is shown, and a missing one's hint", async () => {
  const own = await configFor(plugin("echo Open this link >&2; exit 1"));
  expect((await drover(["register", "edge-1", "--kubeconfig", own])).stderr).toMatch(
    /Open this link[\s\S]*login has failed/,
  );
  await expect(headersWith(plugin("", { command: "./none", installHint: "Get it here." }))).rejects.toThrow(
    /not installed.\s+Get it here/,
  );
});

test("a token's file, impersonation and a context with no user work", async () => {
  file("token", "from-file\n");
  expect(await headersWith({ tokenFile: "token", as: "jane", "as-groups": ["a", "b"] })).toMatchObject({
    authorization: ["Bearer from-file"],
    "impersonate-user": ["jane"],
    "impersonate-group": ["a", "b"],
  });
  expect(await headersWith()).not.toHaveProperty("authorization");
});
