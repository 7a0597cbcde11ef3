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
const inMemory = mkdtempSync("/dev/shm/drover-stores-");
let s3: Awaited<ReturnType<typeof startCheckingS3>>;

beforeAll(async () => {
  writeFileSync(join(scratch, "backup"), "sealed");
  s3 = await startCheckingS3("127.0.0.1", (await freePorts(1))[0]);
});
afterAll(async () => {
  await s3?.stop();
  for (const folder of [scratch, inMemory]) rmSync(folder, { recursive: true });
});

/** Puts two backups, deletes one, and gives the names that are left or the failure's message. */
async function exercise(keys: object, open = "stores.open_store(settings)", env: object = { no_proxy: "*" }) {
  const [settings] = backupFiles("prod", "aaaaaaaa", { every: 60, keep: 1, recipients: [], to: "", ...keys });
  const script = `
import json, pathlib, stores, sys
try:
    settings = json.load(sys.stdin)["store"]
    store = ${open}
    for name in ("a.age", "b.age"):
        store.put(name, pathlib.Path(sys.argv[1]))
    store.delete("a.age")
    print(*store.names())
except stores.Failure as error:
    print(error)`;
  const cwd = join(import.meta.dirname, "../../src/registration/guest/backups");
  const options = { cwd, input: settings.content, env };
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

test("a bucket in a range of no_proxy is reached directly", async () => {
  const env = { http_proxy: "http://127.0.0.1:1", no_proxy: "example.com,127.0.0.0/8" };
  const keys = { to: s3.url("near"), ...s3.login };
  expect(await exercise(keys, undefined, env)).toBe("b.age");
  expect(await exercise(keys, undefined, { ...env, no_proxy: "10.0.0.0/8" })).toContain("can't be reached");
});

test("a folder is left with no draft", async () => {
  await exercise({ to: inMemory }, 'stores.Folder(settings["folder"])');
  expect(readdirSync(inMemory)).toEqual(["b.age"]);
});

test("a folder must be there, and outlast the master", async () => {
  expect(await exercise({ to: join(inMemory, "absent") })).toContain("there is no folder");
  for (const to of [inMemory, "/var/lib"]) expect(await exercise({ to })).toContain("would be lost with it");
});
