import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { inspect } from "node:util";
import { afterAll, beforeAll, describe, expect, test, vi } from "vitest";
import { openVault, readCaKeys, setupVault } from "../../../src/clients/vault/index.js";
import { describeUnless, missingPrograms } from "../../support/needs.js";
import { describeCertificate, fingerprint, ROOT_TOKEN, startVault, type TestVault } from "./server.js";

const DOMAIN = "k8s.test";

describeUnless(await missingPrograms("vault"), "a real Vault", () => {
  let vault: TestVault;
  let operator: string;
  const open = (variables: object = { VAULT_TOKEN: operator }, settings = {}) =>
    openVault({ ...vault.settings, ...settings }, { ...vault.env, ...variables });
  const userKey = (principal = `prod.${DOMAIN}`) => ({
    publicKey: vault.publicKey,
    principal,
    keyId: "a test",
  });
  const signHost = async (token: string, names: string) => {
    const request = { public_key: vault.publicKey, cert_type: "host", valid_principals: names };
    return (await (await vault.as(token)).write("drover-ssh-host/sign/node", request)).data.signed_key;
  };

  beforeAll(async () => {
    vault = await startVault();
    await setupVault(vault.settings, DOMAIN, vault.admin);
    operator = await vault.token();
  });
  afterAll(() => vault?.stop());

  describe("with only the operator policy", () => {
    test("signs a short user certificate for one cluster, by the CA that needs no login to read", async () => {
      const certificate = await describeCertificate(await (await open()).signUserKey(userKey()));
      const { user } = await readCaKeys(vault.settings, vault.env);
      expect(certificate).toMatchObject({
        principals: ["prod.k8s.test"],
        minutes: 30,
        ca: await fingerprint(user[0]),
      });
      expect(certificate.text).toMatch(/user certificate[\s\S]*Key ID: "a test"[\s\S]*permit-pty/);
    });

    test("issues a node an orphan token of an hour and few uses", async () => {
      const token = await (await open()).issueNodeToken(`m1.${DOMAIN}`);
      const { data } = await vault.root.write("auth/token/lookup", { token });
      expect(data).toMatchObject({
        policies: ["ssh-signer"],
        orphan: true,
        renewable: false,
        num_uses: 5,
        creation_ttl: 3600,
      });
    });

    test("a node's token signs its own name for a year, and nothing else", async () => {
      const token = await (await open()).issueNodeToken(`M1.${DOMAIN}`);
      const { host } = await readCaKeys(vault.settings, vault.env);
      expect(await describeCertificate(await signHost(token, `m1.${DOMAIN}`))).toMatchObject({
        principals: ["m1.k8s.test"],
        minutes: 365 * 24 * 60,
        ca: await fingerprint(host[0]),
      });
      for (const names of [`m2.${DOMAIN}`, `m1.${DOMAIN},m2.${DOMAIN}`, `a.m1.${DOMAIN}`, ""]) {
        await expect(signHost(token, names)).rejects.toThrow(/principals/);
      }
      await expect(signHost(token, `m1.${DOMAIN}`)).rejects.toThrow(/invalid token|permission denied/);
    });

    test("a node's token can't sign a user key", async () => {
      const node = await open({ VAULT_TOKEN: await (await open()).issueNodeToken(`m1.${DOMAIN}`) });
      await expect(node.signUserKey(userKey())).rejects.toThrow(/drover-ssh-user\/sign|expired/);
    });

    test.each([
      ["auth/token/create/drover-node", { entity_alias: `bank.test,m1.${DOMAIN}` }],
      ["auth/token/create/drover-node", { entity_alias: "m1.bank.test" }],
      ["auth/token/create/drover-node", {}],
      ["auth/token/create", {}],
      ["drover-ssh-user/sign/drover", { valid_principals: "root" }],
      ["drover-ssh-user/sign/drover", { valid_principals: `root,prod.${DOMAIN}` }],
      ["drover-ssh-user/sign/drover", {}],
      ["drover-ssh-host/sign/node", { cert_type: "host", valid_principals: `m1.${DOMAIN}` }],
      ["drover-ssh-host/roles/node", { key_type: "ca" }],
      ["sys/policies/acl/ssh-signer", { policy: "# none" }],
    ])("Vault itself denies %s with %j", async (path, fields) => {
      const request = (await vault.as(operator)).write(path, { public_key: vault.publicKey, ...fields });
      await expect(request).rejects.toMatchObject({ failure: "denied" });
    });

    test("a name with a comma is refused even for root, whom no policy stops", async () => {
      const root = await open({ VAULT_TOKEN: ROOT_TOKEN });
      await expect(root.issueNodeToken(`bank.test,m1.${DOMAIN}`)).rejects.toThrow(/not a host name/);
      await expect(root.signUserKey(userKey(`root,prod.${DOMAIN}`))).rejects.toThrow(/not a host name/);
    });

    test("keeps its own login after issuing a token and after closing", async () => {
      const session = await open();
      await session.issueNodeToken(`m1.${DOMAIN}`);
      await session.close();
      expect(await session.signUserKey(userKey())).toMatch(/^ssh-ed25519-cert/);
    });
  });

  describe("logins", () => {
    const appRole = async (name: string, fields = {}) => {
      const path = `auth/approle/role/${name}`;
      await vault.root.write(path, {
        token_policies: ["drover-operator"],
        token_no_default_policy: true,
        ...fields,
      });
      return {
        VAULT_ROLE_ID: (await vault.root.read(`${path}/role-id`)).data.role_id,
        VAULT_SECRET_ID: (await vault.root.write(`${path}/secret-id`, {})).data.secret_id,
      };
    };
    const appRoleLeases = (): Promise<string[]> =>
      vault.root.read("sys/leases/lookup/auth/approle/login?list=true").then(
        ({ data }) => data.keys,
        () => [],
      );
    beforeAll(() => vault.root.write("sys/auth/approle", { type: "approle" }));

    test("~/.vault-token serves when no variable does", async () => {
      const file = join(vault.folder, ".vault-token");
      await expect(open({})).rejects.toThrow(/no Vault login[\s\S]*vault login/);
      writeFileSync(file, `${operator}\n`);
      expect(await (await open({})).checkRights(DOMAIN)).toEqual([]);
      await expect((await open({ VAULT_TOKEN: "other" })).signUserKey(userKey())).rejects.toThrow(
        /VAULT_TOKEN/,
      );
      rmSync(file);
    });

    test("closing revokes an AppRole login, and the node's token lives on", async () => {
      const session = await open(await appRole("ci"));
      const token = await session.issueNodeToken(`w1.${DOMAIN}`);
      expect(await appRoleLeases()).toHaveLength(1);
      await session.close();
      await vi.waitFor(async () => expect(await appRoleLeases()).toEqual([]), 10_000);
      expect(await signHost(token, `w1.${DOMAIN}`)).toMatch(/^ssh-ed25519-cert/);
    });

    test("an AppRole logs in again when its token has gone", async () => {
      const session = await open(await appRole("long"));
      await vault.root.write("sys/leases/revoke-prefix/auth/approle/login", { sync: true });
      expect(await session.signUserKey(userKey())).toMatch(/^ssh-ed25519-cert/);
    });

    test("a wrong secret ID is named and not shown", async () => {
      const error = await open({ ...(await appRole("ci")), VAULT_SECRET_ID: "wrong-secret" }).catch((e) => e);
      expect(error.message).toMatch(/AppRole login failed[\s\S]*VAULT_SECRET_ID/);
      expect(inspect(error, { depth: 9 })).not.toContain("wrong-secret");
    });
  });

  describe("failures name their cause", () => {
    test("an expired login", async () => {
      const token = await vault.token();
      await vault.root.write("auth/token/revoke", { token });
      const error = await (await open({ VAULT_TOKEN: token })).signUserKey(userKey()).catch((e) => e);
      expect(error.message).toMatch(/VAULT_TOKEN has expired[\s\S]*vault login/);
      expect(inspect(error, { depth: 9 })).not.toContain(token);
    });

    test.each([false, true])("a missing right, no_default_policy=%s", async (no_default_policy) => {
      const session = await open({
        VAULT_TOKEN: await vault.token({ policies: ["other"], no_default_policy }),
      });
      await expect(session.issueNodeToken(`m1.${DOMAIN}`)).rejects.toThrow(
        /no right[\s\S]*policy drover-operator/,
      );
    });

    test("a missing mount or role", async () => {
      const root = { VAULT_TOKEN: ROOT_TOKEN };
      const missing = { failure: "missing", remedy: expect.stringContaining("drover vault setup") };
      for (const change of [{ userMount: "nowhere" }, { userRole: "nobody" }]) {
        await expect((await open(root, change)).signUserKey(userKey())).rejects.toMatchObject(missing);
      }
      await expect(
        (await open(root, { tokenRole: "no" })).issueNodeToken(`a.${DOMAIN}`),
      ).rejects.toMatchObject(missing);
      await vault.root.write("sys/mounts/empty", { type: "ssh" });
      for (const mount of ["nowhere", "empty"]) {
        const keys = readCaKeys({ ...vault.settings, trustedHostMounts: [mount] }, vault.env);
        await expect(keys).rejects.toThrow(`no SSH CA at the mount ${mount}`);
      }
    });

    test.each([{ type: "batch" }, { num_uses: 50 }])(
      "a token that can't issue tokens: %j",
      async (fields) => {
        const session = await open({ VAULT_TOKEN: await vault.token(fields) });
        await expect(session.issueNodeToken(`m1.${DOMAIN}`)).rejects.toThrow(/service token/);
        expect(await session.checkRights()).toMatchObject([
          { remedy: expect.stringContaining("service token") },
        ]);
      },
    );

    test("an untrusted certificate, whatever VAULT_SKIP_VERIFY says", async () => {
      vi.stubEnv("VAULT_SKIP_VERIFY", "false");
      await expect(readCaKeys(vault.settings, {})).rejects.toThrow(/not trusted[\s\S]*VAULT_CACERT/);
      vi.unstubAllEnvs();
    });

    test("http:// for a Vault that speaks TLS", async () => {
      const address = vault.settings.address.replace("https", "http");
      await expect(readCaKeys({ ...vault.settings, address }, {})).rejects.toThrow(/expects TLS/);
    });

    test("checkRights lists missing rights, roles, domains and lifetimes", async () => {
      const messages = async (session, domain?: string) =>
        (await (await session).checkRights(domain)).map((p) => p.message);
      expect(await messages(open(), DOMAIN)).toEqual([]);
      expect(
        await messages(
          open({ VAULT_TOKEN: await vault.token({ policies: ["default"], no_default_policy: false }) }),
        ),
      ).toEqual([
        "The login from VAULT_TOKEN may not update drover-ssh-user/sign/drover.",
        "The login from VAULT_TOKEN may not update auth/token/create/drover-node.",
      ]);
      expect(
        await messages(
          open({ VAULT_TOKEN: ROOT_TOKEN }, { userCertSeconds: 9999, hostRole: "no" }),
          "b.test",
        ),
      ).toEqual([
        "drover-ssh-user/roles/drover allows 1800 s, and the environment asks for 9999 s.",
        expect.stringContaining("has nothing at drover-ssh-host/roles/no"),
        "auth/token/roles/drover-node does not cover names under b.test.",
      ]);
    });

    // Last, as nothing unseals it.
    test("a sealed Vault", async () => {
      await vault.root.write("sys/seal", {});
      await expect(readCaKeys(vault.settings, vault.env)).rejects.toThrow(/is sealed[\s\S]*unseal/);
      expect(await (await open()).checkRights()).toMatchObject([
        { message: expect.stringContaining("sealed") },
      ]);
    });
  });
});
