import { setTimeout as sleep } from "node:timers/promises";
import * as pulumi from "@pulumi/pulumi";
import { afterAll, afterEach, beforeAll, expect, test, vi } from "vitest";
import { keepLogin } from "../../src/components/vault-login.js";
import { idleWork } from "../../src/model/work.js";
import { startVault, type TestVault } from "../clients/vault/server.js";
import { describeUnless, missingPrograms } from "../support/needs.js";

vi.mock("@pulumi/pulumi", () => ({ runtime: { isDryRun: vi.fn(() => false) }, log: { warn: vi.fn() } }));

const waves = (count: number) =>
  Array.from({ length: count }, (_, wave) => ({ ...idleWork("a"), before: "drain", wave }));

describeUnless(await missingPrograms("vault"), "a Vault token that would end during the run", () => {
  let vault: TestVault;
  beforeAll(async () => {
    vault = await startVault();
  });
  afterAll(() => vault.stop());
  afterEach(() => vi.unstubAllEnvs());

  async function logIn(fields: object) {
    const token = await vault.token({ no_default_policy: false, ...fields });
    vi.stubEnv("VAULT_TOKEN", token);
    vi.stubEnv("VAULT_CACERT", vault.env.VAULT_CACERT);
    return async () => (await vault.root.write("auth/token/lookup", { token })).data;
  }

  test("is renewed again and again", async () => {
    const lookUp = await logIn({ ttl: "6s" });
    expect(await keepLogin(vault.settings, waves(3))).toEqual([]);
    await sleep(9000);
    expect((await lookUp()).ttl).toBeGreaterThan(0);
  });

  test.each([{ renewable: false }, { explicit_max_ttl: "15m" }])(
    "is warned of, if the run is long: %j",
    async (limit) => {
      await logIn({ ttl: "15m", ...limit });
      await sleep(1100);
      expect(await keepLogin(vault.settings, waves(1))).toEqual([]);
      expect(await keepLogin(vault.settings, waves(3))).toEqual([
        expect.stringContaining("VAULT_TOKEN ends in 15 min"),
      ]);
    },
  );

  test("is not renewed by a preview, which warns of its maximum all the same", async () => {
    const lookUp = await logIn({ ttl: "5m", explicit_max_ttl: "15m" });
    vi.mocked(pulumi.runtime.isDryRun).mockReturnValueOnce(true);
    expect(await keepLogin(vault.settings, waves(3))).toEqual([expect.stringContaining("ends in 15 min")]);
    expect((await lookUp()).last_renewal_time).toBeUndefined();
  });
});
