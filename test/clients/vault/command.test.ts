import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { afterAll, beforeAll, expect, test } from "vitest";
import { describeUnless, missingPrograms } from "../../support/needs.js";
import { drover } from "../cli.js";
import { ROOT_TOKEN, startVault, type TestVault } from "./server.js";

describeUnless(await missingPrograms("vault"), "drover vault setup", () => {
  let vault: TestVault;
  const setup = (args: string[], env = {}) => drover(["vault", "setup", ...args], { cwd: vault.folder, env });

  beforeAll(async () => {
    vault = await startVault();
    const site = {
      datacenter: "dc",
      domain: "k8s.test",
      template: "t",
      vaultAddress: vault.settings.address,
      network: { name: "n", subnet: "192.0.2.0/24", dnsServers: ["192.0.2.2"] },
      node: { master: { networkOffset: 20 }, worker: { networkOffset: 40 } },
      pools: [{ type: "host", name: "h", datastore: "d" }],
    };
    const config = { "drover:env": "main", "drover:cluster": { name: "prod", masters: 1, nodes: 3 } };
    mkdirSync(join(vault.folder, "environments"));
    writeFileSync(join(vault.folder, "environments/main.yaml"), JSON.stringify(site));
    writeFileSync(join(vault.folder, "Pulumi.prod.yaml"), JSON.stringify({ config }));
  });
  afterAll(() => vault?.stop());

  test("sets up by an environment's name, and then has nothing to do for its stack", async () => {
    const env = { ...vault.env, VAULT_TOKEN: ROOT_TOKEN };
    expect((await setup(["-e", "main"], env)).stdout.match(/^\w+/gm)).toEqual(Array(9).fill("created"));
    expect((await setup(["-s", "prod"], env)).stdout.match(/^\w+/gm)).toEqual(Array(9).fill("unchanged"));
  });

  test("--print needs no login, and gives one valid script by environment file or stack file", async () => {
    const { stdout } = await setup(["-e", "environments/main.yaml", "--print"]);
    expect(stdout).toContain('"entity_alias" = ["*.k8s.test"]');
    expect((await execa("sh", ["-n"], { input: stdout })).exitCode).toBe(0);
    expect((await setup(["-f", "Pulumi.prod.yaml", "--print"])).stdout).toBe(stdout);
  });

  test.each([
    [[], /No environment is named/],
    [["-e", "other"], /environments\/other\.yaml/],
    [["-e", "main", "-s", "prod"], /cannot be used with/],
    [["-e", "main"], /no Vault login/],
  ])("%j exits 2", async (args, message) => {
    expect(await setup(args, vault.env)).toMatchObject({
      exitCode: 2,
      stderr: expect.stringMatching(message),
    });
  });
});
