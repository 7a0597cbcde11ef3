import { mkdtempSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { hostname, tmpdir, userInfo } from "node:os";
import { join } from "node:path";
import { S3 } from "@aws-sdk/client-s3";
import { ContainerClient, StorageSharedKeyCredential } from "@azure/storage-blob";
import { execa } from "execa";
import pg from "pg";
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from "vitest";
import {
  checkState,
  createState,
  deleteState,
  openStore,
  readLocks,
} from "../../../src/clients/storage/index.js";
import { engineEnvironment } from "../../../src/lab/programs.js";
import { CHECKOUT } from "../../../src/lab/shell.js";
import { messageOf } from "../../../src/model/errors.js";
import { describeUnless, missingPrograms } from "../../support/needs.js";
import { drover } from "../cli.js";
import { azurite, fakeGcs, folder, moto, postgres, type Server } from "./servers.js";

const agree = async () => {};

interface Case {
  name: string;
  supply: typeof folder;
  /** private, versioned and encrypted, after `create`. */
  safeguards: string[];
  /** Opens the container `name` to everyone. */
  expose?(server: Server, name: string): Promise<unknown>;
}

const CASES: Case[] = [
  {
    name: "a folder",
    supply: folder,
    safeguards: ["yes", "n/a", "n/a"],
    expose: (server, name) => execa("chmod", ["-R", "o+rX", new URL(server.url(name)).pathname]),
  },
  {
    name: "PostgreSQL",
    supply: postgres,
    safeguards: ["yes", "n/a", "n/a"],
    async expose(server, name) {
      const pool = new pg.Pool({ connectionString: server.url(name) });
      await pool.query("GRANT SELECT ON pulumi_state TO PUBLIC").finally(() => pool.end());
    },
  },
  {
    name: "S3 (moto)",
    supply: moto,
    safeguards: ["yes", "yes", "yes"],
    async expose(server, Bucket) {
      const endpoint = `http://${new URL(server.url(Bucket)).searchParams.get("endpoint")}`;
      const s3 = new S3({ endpoint, region: "eu-west-1", forcePathStyle: true });
      await s3.deletePublicAccessBlock({ Bucket });
      await s3.putBucketAcl({ Bucket, ACL: "public-read" });
    },
  },
  {
    name: "Azure Blob (azurite)",
    supply: azurite,
    safeguards: ["yes", "no", "yes"],
    expose({ url, env }, name) {
      const address = `http://${new URL(url(name)).searchParams.get("domain")}/dummy/${name}`;
      const key = new StorageSharedKeyCredential("dummy", env.AZURE_STORAGE_KEY ?? "");
      return new ContainerClient(address, key).setAccessPolicy("blob");
    },
  },
  // fake-gcs-server keeps no access settings.
  { name: "GCS (fake-gcs-server)", supply: fakeGcs, safeguards: ["unknown", "yes", "yes"] },
];

/** A project whose `up` holds its lock until `release` is called. */
async function project(url: string, variables: object) {
  const cwd = mkdtempSync(join(tmpdir(), "drover-state-project-"));
  onTestFinished(() => rmSync(cwd, { recursive: true }));
  symlinkSync(join(CHECKOUT, "node_modules"), join(cwd, "node_modules"));
  writeFileSync(
    join(cwd, "Pulumi.yaml"),
    "name: site\nruntime: {name: nodejs, options: {typescript: false}}\n",
  );
  writeFileSync(join(cwd, "package.json"), "{}");
  writeFileSync(
    join(cwd, "index.js"),
    'const t = setInterval(() => require("fs").existsSync("go") && clearInterval(t), 50);',
  );
  const env = {
    ...(await engineEnvironment(["pulumi"])).env,
    ...variables,
    HOME: cwd,
    PULUMI_HOME: join(cwd, "home"),
    PULUMI_BACKEND_URL: url,
    PULUMI_CONFIG_PASSPHRASE: "test",
  };
  return {
    pulumi: (...args: string[]) =>
      execa("pulumi", [...args, "--non-interactive"], { cwd, env, extendEnv: false }),
    release: () => writeFileSync(join(cwd, "go"), ""),
  };
}

for (const { name, supply, safeguards, expose } of CASES) {
  const start = await supply().catch(messageOf);
  describeUnless(
    typeof start === "string" ? start : await missingPrograms("pulumi"),
    `state in ${name}`,
    () => {
      let server: Server;
      let HOME: string;
      const state = (...args: string[]) => drover(["state", ...args], { env: { ...server.env, HOME } });

      beforeAll(async () => {
        HOME = mkdtempSync(join(tmpdir(), "drover-state-home-"));
        server = await start();
        for (const [variable, value] of Object.entries(server.env)) vi.stubEnv(variable, value);
      });
      afterAll(async () => {
        vi.unstubAllEnvs();
        await server?.stop();
        rmSync(HOME, { recursive: true });
      });

      test("is created, used by Pulumi, guarded while in use, and deleted", async () => {
        const url = server.url("life");
        const created = await state("create", url);
        expect(created).toMatchObject({ exitCode: 0, stdout: expect.stringMatching(/^created/) });
        expect(created.stdout + created.stderr).not.toContain("dummy-password");

        const { pulumi, release } = await project(url, server.env);
        await pulumi("stack", "init", "prod");
        const up = pulumi("up", "--skip-preview");
        try {
          const held = { stack: "site/prod", holder: userInfo().username, host: hostname(), pid: up.pid };
          const seen = async () => expect(await readLocks(url, "site", "prod")).toMatchObject([held]);
          await vi.waitFor(seen, { timeout: 120_000, interval: 500 });
          await expect(deleteState(url, agree)).rejects.toThrow(/site\/prod is locked by/);
        } finally {
          release();
          await up;
        }

        const checked = JSON.parse((await state("check", url, "--json")).stdout);
        expect(checked).toMatchObject({ stacks: [{ name: "site/prod", resources: 1 }], locks: [] });
        expect(Object.values(checked.safeguards).map((each) => each.state)).toEqual(safeguards);
        await expect(deleteState(url, agree)).rejects.toThrow("site/prod still has 1 resource");
        expect((await createState(url)).created).toBe(false);

        await pulumi("destroy", "--skip-preview");
        const deleted = await state("delete", url, "--yes");
        expect(deleted).toMatchObject({
          exitCode: 0,
          stdout: expect.stringMatching(/^deleted: the state and the/),
        });
        await expect(checkState(url)).rejects.toThrow(/does not exist[\s\S]*drover state create/);
        expect((await deleteState(url, agree)).result).toBe("absent");
      });

      test("stores objects, and deleting the state spares those that are not state", async () => {
        const url = server.url("mixed");
        await createState(url);
        const store = await openStore(url);
        onTestFinished(() => store.close());
        const bytes = Buffer.from([0, 255, 10]);
        for (const key of ["a_b/1", "a_b/deep/2", "axb/3", ".pulumi/plugins/4"]) await store.put(key, "old");
        await store.put("a_b/1", bytes);
        expect(await store.get("a_b/1")).toEqual(bytes);
        expect(await store.list("a_b/")).toEqual(["a_b/1", "a_b/deep/2"]);
        await store.delete("a_b/1");
        await store.delete("a_b/1");
        expect(await store.get("a_b/1")).toBeUndefined();

        expect((await deleteState(url, agree)).result).toBe("emptied");
        expect(await store.list("")).toEqual([".pulumi/plugins/4", "a_b/deep/2", "axb/3"]);
      });

      test("finds what Pulumi keeps under ?prefix=, and deletes nothing beside it", async () => {
        const whole = server.url("prefixed");
        const url = `${whole}${whole.includes("?") ? "&" : "?"}prefix=team/a-`;
        await createState(whole);
        await (await project(url, server.env)).pulumi("stack", "init", "prod");
        expect((await checkState(url)).stacks).toEqual([{ name: "site/prod", resources: 0 }]);
        expect((await deleteState(url, agree)).result).toBe("emptied");
        const store = await openStore(whole);
        onTestFinished(() => store.close());
        expect(await store.list("")).toEqual([".pulumi/meta.yaml"]);
      });

      if (supply !== folder && supply !== postgres) {
        test("two prefixes in one container keep apart", async () => {
          const [team, other] = [server.url("both/team"), server.url("both/team2/")];
          for (const url of [team, other]) expect((await createState(url)).created).toBe(true);
          expect((await deleteState(team, agree)).result).toBe("emptied");
          const whole = await openStore(server.url("both"));
          onTestFinished(() => whole.close());
          expect(await whole.list("")).toEqual(["team2/.pulumi/meta.yaml"]);
        });
      }

      if (expose) {
        test("check fails once it is public, and create leaves a used container's settings alone", async () => {
          await createState(server.url("open"));
          await expose(server, "open");
          expect((await createState(server.url("open"))).safeguards.private.state).toBe("no");
          const failure = { exitCode: 1, stderr: expect.stringContaining("is not private") };
          expect(await state("check", server.url("open"))).toMatchObject(failure);
        });
      }

      if (supply === postgres) {
        test("TLS is required unless the URL says otherwise, and a wrong password is not shown", async () => {
          await expect(checkState(server.url("postgres").replace(/\?.*/, ""))).rejects.toThrow(
            /does not support SSL/,
          );
          const message = await checkState(server.url("postgres").replace("dummy-password", "hunter2")).catch(
            messageOf,
          );
          expect(message).toMatch(/drover:\*{4}@.*password authentication failed/);
          expect(message).not.toContain("hunter2");
        });
      }
    },
  );
}
