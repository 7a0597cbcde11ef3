import { createServer } from "node:http";
import { join } from "node:path";
import { execa } from "execa";
import { expect, onTestFinished, test } from "vitest";
import { ENV, RUN_LEAVE } from "../../src/model/steps.js";
import { VAULT_DEFAULTS } from "../../src/model/vault-defaults.js";

function runStoredDelete(input: object, contact: object) {
  return execa("node", ["-e", RUN_LEAVE], {
    cwd: join(import.meta.dirname, "../.."),
    input: JSON.stringify({ step: "register", node: { name: "dev-w01", role: "worker" }, ...input }),
    env: { [ENV.run]: "no-such-run", [ENV.contact]: JSON.stringify(contact), VAULT_TOKEN: "stand-in" },
    reject: false,
  });
}

test("with no program running, a stored delete finds its entry and asks the stored Vault for a fresh login", async () => {
  const asked: string[] = [];
  const sealed = createServer((request, response) => {
    asked.push(request.url);
    response.writeHead(503).end('{"errors":["Vault is sealed"]}');
  }).listen(0, "127.0.0.1");
  onTestFinished(() => void sealed.close());
  await new Promise((resolve) => sealed.once("listening", resolve));
  const vault = { ...VAULT_DEFAULTS, address: `http://127.0.0.1:${sealed.address().port}`, retries: 0 };
  const { exitCode, stderr } = await runStoredDelete({ format: 1 }, { vault, masters: [] });
  expect(asked).not.toEqual([]);
  expect([exitCode, stderr]).toEqual([
    1,
    expect.stringMatching(/^dev-w01: leaving the cluster failed: .*sealed/),
  ]);
});

test("stored input of a newer format is refused", async () => {
  expect((await runStoredDelete({ format: 99 }, {})).stderr).toContain("Upgrade drover");
});
