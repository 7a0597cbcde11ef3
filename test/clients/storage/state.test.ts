import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { afterEach, beforeEach, expect, test } from "vitest";
import {
  createState,
  deleteState,
  openStore,
  printableUrl,
  readLocks,
  type Store,
} from "../../../src/clients/storage/index.js";
import { drover } from "../cli.js";

let root: string;
let url: string;
let store: Store;
const checkpoint = (latest: object) => JSON.stringify({ version: 3, checkpoint: { latest } });

beforeEach(async () => {
  root = mkdtempSync(join(tmpdir(), "drover-state-"));
  url = `file://${root}`;
  store = await openStore(url);
});
afterEach(() => rmSync(root, { recursive: true, force: true }));

test.each([
  ["site/a.json", checkpoint({ pending_operations: [{}] }), "site/a still has 1 resource"],
  ["site/a.json.gz", gzipSync(checkpoint({ resources: [{}, {}] })), "site/a still has 2 resources"],
  ["old.json", checkpoint({ resources: [{}] }), "old still has 1 resource"],
  ["site/a.json", "{", "site/a can't be read"],
  ["site/a.json", "{}", "site/a can't be read"],
  ["site/a.json.zst", "compressed", "site/a can't be read"],
])("delete refuses stack %#, %s", async (file, content, message) => {
  await store.put(`.pulumi/stacks/${file}`, content);
  await expect(deleteState(url, async () => {})).rejects.toThrow(message);
  expect(await store.list("")).toEqual([`.pulumi/stacks/${file}`]);
});

test("a stack that gains resources while the question stands is not deleted", async () => {
  const meanwhile = () => store.put(".pulumi/stacks/site/a.json", checkpoint({ resources: [{}] }));
  await expect(deleteState(url, meanwhile)).rejects.toThrow("still has 1 resource");
});

test("create does not hide stacks of Pulumi's older layout", async () => {
  await store.put(".pulumi/stacks/old.json", checkpoint({}));
  expect(await createState(url)).toMatchObject({ created: false, stacks: [{ name: "old", resources: 0 }] });
  expect(await store.get(".pulumi/meta.yaml")).toBeUndefined();
});

test("locks are those of exactly one stack, with their age, readable or not", async () => {
  const timestamp = new Date(Date.now() - 7_200_000).toISOString().replace("Z", "123456+00:00");
  const lock = JSON.stringify({ pid: 7, username: "ci", hostname: "runner", timestamp });
  for (const stack of ["site/prod", "site/prod2", "other/prod"])
    await store.put(`.pulumi/locks/organization/${stack}/1.json`, lock);
  await store.put(".pulumi/locks/organization/site/prod/2.json", "");
  const locks = await readLocks("file://.", "site", "organization/site/prod", { cwd: root });
  expect(locks).toMatchObject([{ holder: "ci", host: "runner", pid: 7 }, { holder: "unknown" }]);
  expect(Math.floor((locks[0]?.ageSeconds ?? 0) / 3600)).toBe(2);
});

test("a key can't lead out of the folder", async () => {
  await expect(store.put("../x", "")).rejects.toThrow("leads out of the folder");
});

test("passwords are hidden wherever a URL has them", () => {
  expect(printableUrl("postgres://u:p@ss/w@db:5432/x")).toBe("postgres://u:****@db:5432/x");
  expect(printableUrl("postgres://db:5432/x?password=p&table=t")).toBe(
    "postgres://db:5432/x?password=****&table=t",
  );
});

test("with no terminal, delete needs --yes", async () => {
  await createState(url);
  expect(await drover(["state", "delete", url])).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining("--yes"),
  });
  expect(existsSync(join(root, ".pulumi/meta.yaml"))).toBe(true);
});

test.each([
  ["state", /not a self-managed state backend/],
  ["s3://", /not a valid URL/],
  ["postgres://127.0.0.1:1/db?table=a;b", /not a plain table name/],
])("create %s exits 2", async (bad, message) => {
  expect(await drover(["state", "create", bad])).toMatchObject({
    exitCode: 2,
    stderr: expect.stringMatching(message),
  });
});
