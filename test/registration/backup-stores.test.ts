// The masters' own S3 client and folder, run by this machine's Python.
import { mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { execa } from "execa";
import { afterAll, beforeAll, expect, test } from "vitest";
import { backupFiles } from "../../src/render/backups.js";
import { freePorts } from "../clients/ports.js";
import { motoFolder } from "../clients/storage/servers.js";
import { startCheckingS3 } from "../support/checking-s3.js";

await motoFolder();
const scratch = mkdtempSync(join(tmpdir(), "drover-stores-"));
const mounted = mkdtempSync("/dev/shm/drover-stores-");
let s3: Awaited<ReturnType<typeof startCheckingS3>>;

beforeAll(async () => {
  writeFileSync(join(scratch, "backup"), "sealed");
  s3 = await startCheckingS3("127.0.0.1", (await freePorts(1))[0]);
});
afterAll(async () => {
  await s3?.stop();
  for (const folder of [scratch, mounted]) rmSync(folder, { recursive: true });
});

/** Puts two backups, deletes one, and gives the names that are left or the failure's message. */
async function exercise(keys: object) {
  const [settings] = backupFiles("prod", { every: 60, keep: 1, recipients: [], to: "", ...keys });
  const script = `
import json, pathlib, stores, sys
try:
    store = stores.open_store(json.load(sys.stdin)["store"])
    for name in ("a.age", "b.age"):
        store.put(name, pathlib.Path(sys.argv[1]))
    store.delete("a.age")
    print(*store.names())
except stores.Failure as error:
    print(error)`;
  const cwd = join(import.meta.dirname, "../../src/registration/guest/backups");
  const options = { cwd, input: settings.content, env: { no_proxy: "*" } };
  return (await execa("python3", ["-B", "-c", script, join(scratch, "backup")], options)).stdout;
}

test("a bucket takes signed requests, under a prefix and with none", async () => {
  expect(await exercise({ to: s3.url("clusters/prod"), ...s3.login })).toBe("b.age");
  expect(await exercise({ to: s3.url(""), ...s3.login })).toBe("b.age");
});

test("a wrong login is named, and not quoted", async () => {
  const said = await exercise({ to: s3.url("prod"), ...s3.login, secretKey: "mistyped" });
  expect(said).toMatch(/^\S+\/team\/ answered a PUT with 403 SignatureDoesNotMatch$/);
});

test("a folder must be there, and on another file system than the master's own", async () => {
  expect([await exercise({ to: mounted }), readdirSync(mounted)]).toEqual(["b.age", ["b.age"]]);
  expect(await exercise({ to: join(mounted, "absent") })).toContain("there is no folder");
  expect(await exercise({ to: "/var/lib" })).toContain("would be lost with it");
});
