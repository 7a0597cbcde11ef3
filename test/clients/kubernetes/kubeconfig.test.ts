import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { loadKubeconfig } from "../../../src/clients/kubernetes/kubeconfig.js";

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

test("the files of KUBECONFIG are merged, and the first to have a name wins", () => {
  const second = file("second", { "current-context": "other", clusters: [cluster("a", 2), cluster("b", 3)] });
  const env = { KUBECONFIG: [join(HOME, "absent"), kubeconfig, second].join(":") };
  expect(loadKubeconfig({}, env).getCurrentCluster()?.server).toBe("https://127.0.0.1:1");
  expect(loadKubeconfig({ cluster: "b" }, env).getCurrentCluster()?.server).toBe("https://127.0.0.1:3");
});

test.each([
  [{ context: "prod" }, /no context "prod"\n.*--context: good, broken/],
  [{ context: "broken" }, /no cluster "gone"[\s\S]*no user "nobody"/],
  [{ user: "you" }, /no user "you"\n.*--user: me/],
])("%j is refused, with the names that exist", (choice, message) => {
  expect(() => loadKubeconfig({ kubeconfig, ...choice })).toThrow(message);
});

test("with no kubeconfig, no server is guessed", () => {
  expect(() => loadKubeconfig({}, { HOME })).toThrow(/no kubeconfig at .*\.kube\/config/);
});

test("a broken file is named and not quoted", () => {
  const broken = file("broken", "users:\n- token: secret\n bad: [");
  expect(() => loadKubeconfig({ kubeconfig: broken })).toThrow(
    /^(?![\s\S]*secret).*broken: is not a kubeconfig/,
  );
});
