import { execa } from "execa";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { openVault, readCaKeys, renderSetupScript, setupVault } from "../../../src/clients/vault/index.js";
import { describeUnless, missingPrograms } from "../../support/needs.js";
import { specWith } from "../../support/specs.js";
import { describeCertificate, fingerprint, ROOT_TOKEN, startVault, type TestVault } from "./server.js";

describeUnless(await missingPrograms("vault"), "setting up a real Vault", () => {
  let vault: TestVault;
  beforeAll(async () => {
    vault = await startVault();
  });
  afterAll(() => vault?.stop());

  /** Settings that share nothing with those of another prefix. */
  const named = (prefix: string) => ({
    ...vault.settings,
    userMount: `${prefix}/user`,
    hostMount: `${prefix}-host`,
    tokenRole: `${prefix}-node`,
    signerPolicy: `${prefix}-signer`,
    operatorPolicy: `${prefix}-operator`,
  });
  const setUp = (settings, domain: string) => setupVault(settings, domain, vault.admin);
  const runScript = (settings, domain: string) =>
    execa("sh", {
      input: renderSetupScript(settings, domain, {}),
      env: { ...vault.env, VAULT_TOKEN: ROOT_TOKEN },
      extendEnv: false,
    });
  const changes = async (settings, domain: string) =>
    (await setUp(settings, domain)).filter((step) => step.result !== "unchanged" || step.warning);

  /** Signs both kinds of key with least privilege, and expects the CAs that the settings put first. */
  async function expectToWork(settings, domain: string) {
    const VAULT_TOKEN = await vault.token({ policies: [settings.operatorPolicy] });
    const session = await openVault(settings, { ...vault.env, VAULT_TOKEN });
    const user = await session.signUserKey({
      publicKey: vault.publicKey,
      principal: `c.${domain}`,
      keyId: "test",
    });
    const node = await vault.as(await session.issueNodeToken(`n.${domain}`));
    const { data } = await node.write(`${settings.hostMount}/sign/node`, {
      public_key: vault.publicKey,
      cert_type: "host",
      valid_principals: `n.${domain}`,
      ttl: settings.hostCertSeconds,
    });
    const keys = await readCaKeys(settings, vault.env);
    expect((await describeCertificate(user)).ca).toBe(await fingerprint(keys.user[0]));
    expect((await describeCertificate(data.signed_key)).ca).toBe(await fingerprint(keys.host[0]));
  }

  describe.each([
    ["api", setUp],
    ["script", runScript],
  ])("by %s", (way, apply) => {
    test("a second environment adds to the first, keeps its CAs, and leaves nothing to do", async () => {
      const first = named(way);
      await apply(first, "a.test");
      expect(await changes(first, "a.test")).toEqual([]);
      const keys = await readCaKeys(first, vault.env);

      const second = { ...first, hostMount: `${way}-b`, userCertSeconds: 60, nodeTokenSeconds: 60 };
      await apply(second, "B.test");
      expect(await readCaKeys(first, vault.env)).toEqual(keys);
      for (const [settings, domain] of [
        [first, "a.test"],
        [second, "b.test"],
      ] as const) {
        expect(await changes(settings, domain)).toEqual([]);
        await expectToWork(settings, domain);
      }
      await expect(expectToWork(first, "c.test")).rejects.toMatchObject({ failure: "denied" });
    });

    /** The default names, as an environment's file comes to them. */
    const site = (name: string, domain: string, names: object = {}) =>
      specWith({}, { name, domain, vaultAddress: vault.settings.address, vault: names }).environment.vault;

    test("with the default names, an operator of one environment can sign for no other", async () => {
      const [prod, dev] = [`prod.${way}.test`, `preprod.${way}.test`];
      await setUp(site("main", prod), prod);
      await apply(site("main", dev), dev);
      for (const domain of [dev, prod]) await expectToWork(site("main", domain), domain);

      const VAULT_TOKEN = await vault.token({ policies: [site("main", dev).operatorPolicy] });
      const session = await openVault(site("main", prod), { ...vault.env, VAULT_TOKEN });
      const login = { publicKey: vault.publicKey, principal: `shop.${prod}`, keyId: "test" };
      await expect(session.signUserKey(login)).rejects.toMatchObject({ failure: "denied" });
      await expect(session.issueNodeToken(`shop-m01.${prod}`)).rejects.toMatchObject({ failure: "denied" });
    });

    test("an environment whose domain overlaps another's is refused, and gets no policy", async () => {
      const domain = `k8s.${way}.example`;
      const first = site("First Site", domain);
      await setUp(first, domain);
      for (const other of [domain, `eu.${domain}`, `${way}.example`]) {
        const second = site("second", other);
        await expect(apply(second, other)).rejects.toThrow(
          `The policy ${first.operatorPolicy} has *.${domain}`,
        );
        await expect(vault.root.read(`sys/policies/acl/${second.operatorPolicy}`)).rejects.toMatchObject({
          failure: "missing",
        });
      }
    });

    test("two environments of one domain may name the same policy", async () => {
      const domain = `both.${way}.example`;
      const { operatorPolicy } = site("first", domain);
      await setUp(site("first", domain), domain);
      await apply(site("second", domain, { operatorPolicy }), domain);
      await expectToWork(site("second", domain, { operatorPolicy }), domain);
    });

    test("two environments of one domain are kept apart by mounts and a token role of their own", async () => {
      const domain = `apart.${way}.example`;
      const first = site("first", domain);
      await setUp(first, domain);
      const { userMount, hostMount, tokenRole, signerPolicy } = named(`${way}3`);
      await expect(apply(site("second", domain, { userMount, hostMount }), domain)).rejects.toThrow(
        "at auth/token/create/",
      );
      const apart = site("second", domain, { userMount, hostMount, tokenRole, signerPolicy });
      await apply(apart, domain);
      await expectToWork(apart, domain);
      await expect(
        expectToWork({ ...first, operatorPolicy: apart.operatorPolicy }, domain),
      ).rejects.toMatchObject({ failure: "denied" });
    });

    test("a policy that all environments shared goes on working, and the CAs stay, when each gets its own", async () => {
      const domain = `old.${way}.test`;
      const shared = site("main", domain, { operatorPolicy: "drover-operator" });
      await setUp(shared, domain);
      const keys = await readCaKeys(shared, vault.env);
      await apply(site("main", domain), domain);
      expect(await readCaKeys(site("main", domain), vault.env)).toEqual(keys);
      for (const settings of [shared, site("main", domain)]) await expectToWork(settings, domain);
    });

    test("someone else's role of the same name is left as it is", async () => {
      const settings = { ...named(`${way}2`), userRole: "ops" };
      await vault.root.write(`sys/mounts/${settings.userMount}`, { type: "ssh" });
      const path = `${settings.userMount}/roles/ops`;
      await vault.root.write(path, { key_type: "ca", allow_user_certificates: true, allowed_users: "ops" });
      await expect(apply(settings, "a.test")).rejects.toThrow(/roles\/ops is not drover's/);
      expect((await vault.root.read(path)).data.allowed_users).toBe("ops");
    });
  });

  test("the first run reports each object as created", async () => {
    const steps = await setUp(named("new"), "a.test");
    expect(steps.map((step) => step.result)).toEqual(Array(9).fill("created"));
  });

  test("trusted mounts are made too, so a rotation's swap needs no admin", async () => {
    const old = named("rot");
    await setUp(old, "a.test");
    const both = { ...old, trustedUserMounts: ["rot-user2"], trustedHostMounts: ["rot-host2"] };
    await setUp(both, "a.test");
    const swapped = {
      ...old,
      userMount: "rot-user2",
      hostMount: "rot-host2",
      trustedUserMounts: [old.userMount],
      trustedHostMounts: [old.hostMount, "rot-host2"],
    };
    await expectToWork(swapped, "a.test");
    const { user, host } = await readCaKeys(both, vault.env);
    expect(new Set([...user, ...host]).size).toBe(4);
    expect(await readCaKeys(swapped, vault.env)).toEqual({
      user: user.toReversed(),
      host: host.toReversed(),
    });
  });

  test("longer lifetimes are raised in mount and roles", async () => {
    await setUp(named("ttl"), "a.test");
    const longer = { ...named("ttl"), hostCertSeconds: 2 * vault.settings.hostCertSeconds };
    expect((await changes(longer, "a.test")).map((step) => step.path)).toEqual([
      "sys/mounts/ttl-host",
      "ttl-host/roles/node",
    ]);
    await expectToWork(longer, "a.test");
  });

  test("rules that are already in the nodes' policy are kept, with a warning", async () => {
    const policy = 'path "secret/*" {\n  capabilities = ["read"]\n}';
    await vault.root.write("sys/policies/acl/own-signer", { policy });
    const steps = await setUp(named("own"), "a.test");
    expect(steps.flatMap((step) => step.warning ?? [])).toEqual([
      expect.stringContaining("own-signer has rules"),
    ]);
    expect((await vault.root.read("sys/policies/acl/own-signer")).data.policy).toContain(policy);
  });

  test("a mount of another type is refused before anything is made", async () => {
    await expect(setUp({ ...named("kv"), hostMount: "secret" }, "a.test")).rejects.toThrow(
      /secret is of type kv/,
    );
    expect((await vault.root.read("sys/mounts")).data).not.toHaveProperty("kv/user/");
  });

  test("an operator is sent to an admin", async () => {
    const setup = setupVault(named("op"), "a.test", { env: vault.env, token: await vault.token() });
    await expect(setup).rejects.toThrow(/no right[\s\S]*--print/);
  });
});
